/* All that is known about one dataset, a group of them or a file, for the rules to judge. */
#ifndef ADVICE_EVIDENCE_H
#define ADVICE_EVIDENCE_H

#include "access/usage.h"
#include "advice/boosting.h"
#include "advice/diagnosis.h"
#include "advice/fix.h"
#include "space/footprint.h"

/* A profiled run. Threads and processes work side by side, so a time that is summed over them has
 * to be scaled to say what the run would gain. */
struct run {
    double elapsed_s;
    double hdf5_scale;    /* for time in HDF5 */
    double program_scale; /* for time in which no thread of a process was */
    double program_s;     /* all of that, scaled */

    bool writes_for_live_readers; /* by SWMR, so that no fix may hold a write back */
    bool recreates_files;         /* some file is made anew, and so emptied, more than once */
};

/* The datasets, or the files, that a finding is to stand for. A zeroed one is just one. */
struct alike {
    const char *label; /* from name_groups.h */
    uint64_t members;
};

/* A dataset's filters and others, timed on a sample of its data. */
struct codec_trial {
    int gzip_level; /* of the best other choice; 0 for no compression */
    bool shuffles;
    double time_ratio, size_ratio; /* of that choice to the present one */
    uint64_t sample_bytes;
};

/* What a program did with datasets that are alike. The evidence's dataset is the costliest. */
struct group_usage {
    struct usage usage;              /* summed */
    uint64_t dataset_bytes;          /* summed too */
    uint64_t distinct_bytes;         /* that were read or written, at most */
    bool in_order;                   /* most accesses follow their neighbours */
    bool by_whole_rows;              /* and take in all of each axis but the first */
    bool flushes_are_blamed;         /* by a finding about a dataset */
    bool chunks_are_blamed;          /* likewise */
    double rechunking_s;             /* what such findings save */
    bool has_lists;                  /* or other selections that are no plain boxes */
    bool may_be_recoded;             /* by netCDF4-python, between the program and the file */
    uint64_t copies;                 /* how many files have the same data; or 0 */
    const char *copied_names;        /* of those datasets: literals, each followed by a comma */
    const struct codec_trial *trial; /* or NULL */
};

/* The datasets that hold little, and were used only a few times each. */
struct small_datasets {
    uint64_t count;
    struct usage usage; /* summed; an audit has none */
    uint64_t bytes;
    bool of_one_shape;
    const struct dataset *example; /* from the largest group */
    struct alike largest_group;
    struct call_site site;
};

/* Calls of HDF5 that go through all of a group, an object's attributes or a file each time. */
enum search { SEARCH_LINK, SEARCH_ATTRIBUTE, SEARCH_NAME, SEARCH_COUNT };

struct searches {
    enum search kind;
    const char *function; /* that took longest */
    uint64_t calls, ns;
};

/* What a program did with files that are alike. */
struct files_usage {
    struct file_usage usage;                 /* summed */
    struct call_site sites[FILE_ACTIVITIES]; /* where most of each was done */
    bool site_is_blamed[FILE_ACTIVITIES];    /* by a finding about a dataset's loop */
    struct searches searches;                /* of the kind that took longest */
    uint64_t total_bytes;
    uint64_t requested_bytes;   /* of all their datasets */
    uint64_t raw_bytes;         /* that were moved for those */
    uint64_t reopened_datasets; /* the opens of datasets that had been opened before */
    uint64_t writing_opens;     /* summed over their datasets */
    bool flushes_are_explained; /* by a finding about a dataset */
    bool reaches_other_files;   /* as far as is known; some requests may then be for those */
};

/* What datasets waste, each too little for a finding of its own. */
struct small_waste {
    uint64_t count, bytes;
    const struct dataset *example; /* from the group that wastes most */
    struct alike largest_group;
};

enum waste { WASTE_PADDING, WASTE_INDEX, WASTES };

/* A tool fills in what it has, and leaves the rest NULL. */
struct evidence {
    const struct dataset *dataset; /* for a whole file: one with only its file and framework */
    struct program program;
    const struct run *run; /* from h5prof */
    struct alike alike;
    const struct storage_profile *storage; /* that times are for; or NULL */

    /* FROM_USAGE: what h5prof counted. */
    const struct usage *usage;
    const struct slow_usage *slow_usage; /* with FROM_GROUP too */
    const struct shape *usual_box;       /* its commonest selection, if that is one; or NULL */
    uint64_t written_elements;           /* before any was read, each counted once; or UNKNOWN */
    const struct usage *index_usage;     /* with program.updates_index: that of the index */
    const char *flush_site;              /* where its file is flushed; or NULL */
    const struct prediction *if_chunked; /* where windows_cut_across_rows: with the best chunks */

    /* FROM_MODEL: what the model makes of the accesses, in chunk and h5prof. In h5prof it may stand
     * for other datasets too, and this is the usage of them all. */
    const struct diagnosis *diagnosis;
    const struct usage *modelled_usage;
    uint64_t modelled_members;

    /* FROM_GROUP and FROM_FILE_USAGE: from h5prof too. */
    const struct group_usage *group;
    const struct files_usage *files;

    /* FROM_BUILT_INDEXES: from h5prof, for a table: what PyTables did to build indexes. */
    const struct usage *built_indexes;

    /* FROM_BOOST: from h5prof, for the dataset that would gain most. */
    const struct boost_gain *boost;

    /* FROM_FOOTPRINT: the dataset's bytes in the file, from overhead's audit. */
    const struct footprint *footprint;
    struct cache default_cache; /* HDF5's own */

    /* FROM_FILE: the whole file's bytes, from the same. */
    const struct file_footprint *file_footprint;
    const struct small_waste *small_wastes; /* one for each enum waste; or NULL */

    /* With FROM_FILE or FROM_FILE_USAGE; each may be NULL. */
    const struct small_datasets *small_datasets;
    const struct largest_objects *crowding;
    const struct paging_gain *paging; /* on that storage: for the listing, or for the program */
};

/* Whether a fix may read elements that the program leaves alone, and write them back. That would
 * undo what another process writes there, or round them again; and a virtual dataset has gaps. */
static inline bool can_write_back(const struct evidence *evidence, const struct usage *usage)
{
    const struct dataset *dataset = evidence->dataset;

    return usage->processes <= max_u64(1, evidence->alike.members) && !evidence->program.parallel &&
           !has_lossy_filter(dataset) && dataset->storage != STORAGE_VIRTUAL;
}

static inline bool has_live_readers(const struct evidence *evidence)
{
    return evidence->run && evidence->run->writes_for_live_readers;
}

enum {
    FROM_USAGE = 1,
    FROM_MODEL = 2,
    FROM_FOOTPRINT = 4,
    FROM_FILE = 8,
    FROM_GROUP = 16,
    FROM_FILE_USAGE = 32,
    FROM_BUILT_INDEXES = 64,
    FROM_BOOST = 128,
};

#endif
