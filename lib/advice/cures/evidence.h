/* A recorded profile, as the diagnosis reads it: where the run's time went, what the program did
 * with each set of datasets and files, and what was measured on them afterwards. It is plain data.
 */
#ifndef ADVICE_CURES_EVIDENCE_H
#define ADVICE_CURES_EVIDENCE_H

#include "access/buckets.h"
#include "advice/wording/wording.h"

/* Other filters, timed on a sample of a dataset's data. */
struct other_filters {
    const char *name;              /* as --filter takes them; NULL if none store little more */
    double time_ratio, size_ratio; /* to the present ones */
};

/* The quickest that the program's library can ask for. */
struct codec_trial {
    uint64_t sample_bytes;         /* 0 if there was no trial */
    struct other_filters portable; /* which every HDF5 reads: gzip:1, or none */
    struct other_filters fast;     /* which that library brings with it */

    /* Of the time that h5boost's codecs take to decode and to encode the present ones; or 0. */
    double boosted_ratio, boosted_write_ratio;
    bool is_left_to_stock; /* since they would store more */
};

/* HDF5's own gzip at level 1, on a sample of data that has no filter. The times are for a plain
 * byte. */
struct gzip_trial {
    double size_ratio, write_byte_s, read_byte_s;
};

struct space_trial {
    bool is_tried;
    uint64_t sample_bytes; /* 0 if no sample could be had */
    struct shape chunk;    /* that it was tried in */
    struct gzip_trial plain, shuffled;
};

/* Of some datasets that are alike. What was measured on the costliest stands for them all. */
struct dataset_facts {
    struct usage usage;     /* summed */
    struct slow_usage slow; /* summed */
    uint64_t bytes;         /* that they hold */

    /* That were touched, by any process. It is counted for datasets that are only read, if the
     * trace allows; otherwise it is the lesser of their size and what was asked for. */
    uint64_t distinct_bytes;
    bool are_of_one_size;

    struct shape usual_box; /* the commonest selection; of rank 0 unless that is a box */
    double irregular_share; /* of the selections: those that are no plain boxes */
    bool in_order;          /* most accesses follow their neighbours */
    bool in_stored_order;   /* and do so along the last axis first */
    bool by_whole_rows;     /* they take in all of each axis but the first */
    bool are_written_whole; /* each element, before any is read */

    bool may_be_recoded;     /* by netCDF4-python, between the program and the file */
    uint64_t copies;         /* how many files have the same data; or 0 */
    bool has_trusted_stamps; /* on its file system (boost_rules.h) */
    struct codec_trial trial;
    struct space_trial space;

    /* Each is NULL unless the model was run. */
    const struct what_if *what_if;
    const struct prediction *if_chunked; /* for contiguous data: with the best chunks */

    /* For a virtual dataset, the model is of the source that most accesses touch. */
    const struct dataset *source;
    struct alike sources;
};

/* Of some files that are alike. */
struct file_facts {
    struct file_usage usage;  /* summed */
    uint64_t bytes;           /* of them all */
    uint64_t final_bytes;     /* of those that were written, and are still there */
    const char *convention;   /* that fixes which objects they have, such as "NeXus"; or NULL */
    bool reaches_other_files; /* as far as is known; some requests may then be for those */

    /* Each is all 0 unless the costliest file was looked into. */
    struct largest_objects largest;
    struct paging_gain paging; /* on the described storage */
};

enum subject_kind {
    SUBJECT_DATASETS,
    SUBJECT_INDEXES, /* the arrays of PyTables' indexes. The subject's dataset is their table. */
    SUBJECT_FILES,
    SUBJECT_REST, /* the datasets or files that took too little time to be told apart */
};

/* What a cure can be about. */
struct subject {
    enum subject_kind kind;
    struct dataset dataset; /* the costliest; for files, one with only its file and framework */
    struct program program;
    struct alike alike; /* the label of its whole group, and how many of those it has */
    uint32_t group;     /* subjects of one kind with the same number get one finding between them */
    uint32_t files;     /* the index of the subject of its files, which may be itself */

    struct dataset_facts data;
    struct file_facts file; /* that subject's */

    /* From evidence_link. */
    const struct evidence *run;
    const struct bucket *buckets; /* for files, with those of their datasets */
    size_t bucket_count;
};

/* Of datasets that the program wrote with no filter; 0 for any other subject. */
static inline uint64_t plain_written_bytes(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;

    if (subject->kind != SUBJECT_DATASETS || !subject->dataset.name ||
        subject->dataset.layout.filtered || subject->dataset.storage == STORAGE_EXTERNAL)
        return 0;
    return min_u64(data->bytes, data->usage.requested_written_bytes);
}

struct evidence_site {
    struct call_site site;
    const char *wrapper; /* the package that has most of its COST_WRAPPER; or NULL */
    double growth;       /* how many times as long its calls take as early ones did; or 0 */
};

/* How the ranks of an MPI job share what is read and written. */
struct rank_shares {
    uint64_t count, busiest;
    uint64_t bytes, busiest_bytes; /* that they asked for */
};

struct evidence {
    double elapsed_s;
    bool is_modelled; /* the times are the model's, so only what counts prove is a finding */
    struct storage_profile storage; /* that the times are for */

    /* In a bucket, `dataset` and `file` are indexes of subjects. Its site has its interfaces. */
    struct bucket *buckets;
    size_t bucket_count;
    struct subject *subjects;
    size_t subject_count;
    const struct evidence_site *sites;
    size_t site_count;
    const char *const *functions; /* the names, by a bucket's number for them */
    size_t function_count;
    struct source_files sources;

    const struct open_ids *open_ids;
    size_t open_ids_count;
    uint64_t resident_bytes; /* of the processes that have those */

    struct rank_shares ranks;

    double unsampled_s;   /* outside the buckets, and of no known owner */
    const char *function; /* that has most of the time in HDF5; or NULL */
    const char *command;  /* that was profiled, for a shell */

    bool writes_for_live_readers; /* by SWMR, so that no fix may hold a write back */
    bool recreates_files;         /* some file is made anew, and so emptied, more than once */
    bool replaces_objects; /* a loop deletes or moves links, so a name may lead to a new object */

    /* What h5boost would have here. */
    double cores;
    uint64_t boost_memory_bytes;
};

/* Once it is filled in: sorts the buckets, and gives each subject its own, and what its
 * program's fixes need of the run. */
void evidence_link(struct evidence *evidence);

#endif
