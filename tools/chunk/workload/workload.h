/* The first stage: from the options or a trace to one dataset and the streams of accesses to it.
 * It only reads the user's file, and times nothing. */
#ifndef CHUNK_WORKLOAD_H
#define CHUNK_WORKLOAD_H

#include "access/pattern.h"
#include "access/trace.h"
#include "advice/wording/wording.h"
#include "app/options.h"
#include "app/storage_options.h"
#include "app/values.h"
#include "base/map.h"
#include "base/messages.h"
#include "dataset/dataset.h"
#include "hdf5/h5.h"
#include "model/model.h"
#include "model/prediction.h"

/* --- What the user asked chunk to do. */

#define MAX_WINDOWS 64
#define MAX_CODECS 64

/* The names of OP_READ and OP_WRITE, then NULL. */
extern const char *const transfer_names[];

struct weighted_window {
    struct shape shape;
    double weight;
    unsigned operations; /* the bit of its own read: or write:, or 0 for those of --op */
};

struct chunk_options {
    /* The dataset. */
    const char *file;
    const char *dataset_name;
    const char *trace;
    struct dataset made_up; /* from --shape, --chunk, --type and --filter */
    bool type_given;
    bool fresh;

    /* The accesses. */
    struct weighted_window windows[MAX_WINDOWS];
    size_t window_count;
    struct sweep scales;
    unsigned orders;       /* a bit for each enum order */
    unsigned operations;   /* a bit for each enum operation */
    uint64_t window_limit; /* --count; 0 for all */

    /* The cache. */
    struct sweep caches;
    uint64_t slots; /* UNKNOWN unless given */
    double w0;      /* NaN unless given */

    /* Prediction. */
    bool model;
    bool exact;
    bool advise;
    bool verify;
    uint64_t memory_bytes;
    struct storage_options storage;

    bool codecs;
    const char *codec_list; /* NULL for the usual ones */

    /* From the options that every tool has. */
    const char *scratch_dir;
    const char *work_dir;
    uint64_t seed;
    bool plots;

    bool classic_dataset; /* neither --shape, --file nor --trace was given */
    bool classic_test;    /* nor anything else that changes the classic test */
};

/* As they are before any option is given. */
void chunk_options_init(struct chunk_options *options);

/* Checks the options against each other, and fills in the defaults that do not depend on a file. */
int chunk_options_finish(struct chunk_options *options);

static inline bool chunk_options_has_storage(const struct chunk_options *options)
{
    return storage_is_given(&options->storage.profile);
}

/* Whether any window is read, or written. */
bool chunk_options_has_operation(const struct chunk_options *options, enum operation operation);

/* How many caches are to be tried: without --cache, the one default. */
size_t chunk_options_cache_count(const struct chunk_options *options);

/* One of them, with whatever was not given taken from `defaults`. */
struct cache chunk_options_cache(const struct chunk_options *options, size_t index,
                                 const struct layout *layout, const struct cache *defaults);

/* --- chunk's options as the user types them. */

extern const struct argp_option command_line_options[];

/* The `parse` of struct tool. `state` is a struct chunk_options. */
int command_line_parse(void *state, int key, const char *value, struct options *shared);

/* --- The dataset that chunk works on: the user's own, or one that options or a trace describe. */

/* Start with a zeroed one that has scratch_dir and seed, and end with target_close. Its texts and
 * filters lie in the arena that was current when it was opened. */
struct target {
    const char *scratch_dir;
    uint64_t seed; /* of made-up values */

    struct dataset dataset;   /* what it is */
    struct dataset imitation; /* the nearest that made-up data can come to it */
    bool is_file;             /* its values are read from dataset.file, not made up */
    struct program program;
    struct shape virtual_part;          /* that it fills, if a virtual dataset has led to it */
    struct default_cache default_cache; /* what it gets unless the options give another */
    bool is_being_written;              /* by a SWMR writer */

    struct stored_chunks stored; /* set by stored_chunks_find */
    struct map filtered_sizes;   /* of made-up chunks, by the axes on which they are partial */

    /* The user's, open between target_borrow and target_release. */
    hid_t file_id;
    hid_t dataset_id;
};

/* With a name that is NULL or wrong, the error lists the file's datasets. */
int target_from_file(struct target *target, const char *path, const char *name);

/* If it is virtual, one of its sources takes its place, and a note says so. */
int target_follow_to_source(struct target *target, struct messages *messages);

/* A window that was given for that virtual dataset, with the source's axes; any other as it is. */
struct shape target_window(const struct target *target, const struct shape *given);

void target_from_made_up(struct target *target, const struct dataset *dataset);

/* These set its default cache: that of its framework or of this HDF5, or else the one given. */
int target_use_default_cache(struct target *target);
void target_use_cache(struct target *target, const struct cache *cache);

/* A sentence on why the chunk cache does not apply to it, or NULL if it does. */
const char *target_why_uncached(const struct target *target);

/* Opens the user's dataset, unless it is open. */
int target_borrow(struct target *target);

/* Release the user's file after reading data from it: handles to one dataset share a cache, which
 * would warm a measurement, and a hole that is cached passes for a stored chunk. */
int target_release(struct target *target);

/* Fills a buffer with values like the dataset's, for the elements of a selection. */
int target_values(struct target *target, const struct selection *selection, void *buffer);

void target_close(struct target *target);

/* The size, after the dataset's filters, of one chunk that has such values in the part `inside` the
 * dataset's edges. No file is touched. */
int made_up_chunk_bytes(const struct dataset *dataset, uint64_t seed, const struct shape *chunk,
                        const struct shape *inside, uint64_t *bytes);

/* --- Which of the target's chunks are stored, and at what size, for the model. */

/* Sets target->stored, which points to the target: that must not move afterwards. With `fresh`, the
 * program creates the dataset, and so starts with no chunk. */
int stored_chunks_find(struct target *target, bool fresh);

/* --- One dataset and the streams of accesses to it. */

/* What chunk knows of a stream, besides what the model needs. */
struct stream_details {
    const char *name;        /* such as "Rowmaj-rd" */
    double scale;            /* NaN unless the window is a multiple of the chunk */
    uint64_t distinct_bytes; /* or UNKNOWN */
    bool writes;
    struct pattern_source windows; /* the stream's source, unless that is a recording */
};

/* Its arrays and texts lie in the arena that was current when it was built. It points into itself,
 * so it must not be copied. */
struct chunk_workload {
    const struct chunk_options *options;
    struct messages *messages; /* the run's notes and warnings */

    struct target target;
    struct cache_rules rules;

    struct stream *streams;
    struct stream_details *details; /* one for each stream */
    size_t stream_count;

    const char **window_names; /* as they were clipped, such as "50x50" or "write:1x400" */
    size_t window_count;
    struct recording *recording; /* for a trace, the one stream's source; otherwise NULL */
};

/* One that has no dataset yet. workload_close is then due, even after a failure. */
struct chunk_workload workload_new(const struct chunk_options *options, struct messages *messages);

/* Makes zeroed room for so many streams and their details. */
int workload_reserve(struct chunk_workload *workload, size_t streams);

/* The dataset as the model sees it, with one of the caches that the options give. */
struct model_setup workload_setup(const struct chunk_workload *workload, size_t cache_index);

/* All of it as the model sees it, with the first of those caches. */
struct model_workload workload_for_model(const struct chunk_workload *workload,
                                         const struct costs *costs);

/* Whether a stream can run on the user's own file, and so needs no scratch copy. */
bool workload_reads_in_place(const struct chunk_workload *workload, size_t stream);

/* One dataset of a trace that cannot be replayed does not end the run. If the recorded failure is
 * of that kind, this clears it and gives its message, in the current arena; otherwise NULL. */
const char *workload_excuse_failure(const struct chunk_workload *workload);

/* Such as "Rowmaj-rd 50x50", in the current arena. */
const char *workload_stream_title(const struct chunk_workload *workload, size_t stream);

void workload_close(struct chunk_workload *workload);

/* --- The workload that the options describe: windows moved over one dataset. */

/* Opens the dataset, and adds a stream for each order, operation and window. If the chunk cache
 * does not apply to the dataset, a note says why, and there may be no stream. */
int window_workload_build(struct chunk_workload *workload);

/* --- Which of a trace's datasets chunk works on, costliest first. */

#define MAX_DIAGNOSED_DATASETS 20 /* only the first so many get findings and advice */

struct ranked_recording {
    struct recording *recording;
    double predicted_s;
};

struct trace_ranking {
    struct ranked_recording *items; /* in the current arena */
    size_t count;
    struct cache largest_cache; /* that covers those of all the trace's datasets */
};

/* Ranks the chunked datasets that were read or written; unless `dataset_name` is NULL, only those
 * of that name. Notes say what is left out. */
int trace_rank(struct trace *trace, const char *dataset_name, struct messages *messages,
               struct trace_ranking *ranking);

/* --- The workload that a trace records for one dataset. */

/* Gives it one stream, on the program's own file where that is needed and still fits, and otherwise
 * on made-up data. The recording must outlive the workload. `largest_cache` is as in
 * struct program. */
int trace_workload_build(struct chunk_workload *workload, struct recording *recording,
                         const struct cache *largest_cache);

#endif
