/* The stage that runs a workload, through the real HDF5 or the model, for the rows of the table;
 * and that times what the advice needs. It writes only to scratch files. */
#ifndef CHUNK_MEASURE_H
#define CHUNK_MEASURE_H

#include "access/pattern.h"
#include "base/messages.h"
#include "chunk/workload/workload.h"
#include "gauge/gauge.h"
#include "model/costs.h"
#include "model/model.h"
#include "rewrite/sample.h"
#include "team/rank_records.h"

/* --- Runs accesses through the real HDF5, timing them and counting at the file driver. */

struct measurement {
    struct traffic traffic;
    struct gauge_timer timer;     /* the accesses and the dataset's close */
    struct gauge_samples samples; /* each H5Dread and H5Dwrite */
};

/* The memory that one call takes, with so large a buffer, if it touches so many chunks. */
uint64_t transfer_memory_bytes(const struct layout *layout, uint64_t buffer_bytes, uint64_t chunks);

/* Collective. Measures a file from scratch_dataset_create, or with NULL the user's own, read-only.
 * HDF5's caches start cold. */
int measure_accesses(struct target *target, const char *scratch_path, const struct cache *cache,
                     struct source *source, struct measurement *measurement);

/* --- Scratch copies of the target, for writes, made-up data and other chunk shapes. */

#define SCRATCH_DATASET_NAME "data"

/* A scratch file whose dataset has the target's type, filters and data, in chunks of the given
 * shape. A large one gets only the chunks that `source` touches; `*partial`, unless NULL, tells
 * which it was. Returns the path, for the caller to give to scratch_remove, or NULL. */
const char *scratch_dataset_create(struct target *target, const struct shape *chunk,
                                   struct source *source, bool *partial);

/* --- Under MPI, each rank reads some of the windows. This adds their figures up for a row. */

/* The places in a rank_record's figures. */
enum rank_figure {
    RANK_READ_BYTES,
    RANK_READ_CALLS,
    RANK_ENTRY_BYTES,
    RANK_CAPACITY,
    RANK_ENTRIES,
    RANK_CAPACITY_EVICTIONS,
    RANK_COLLISION_EVICTIONS,
    RANK_FIGURE_COUNT,
};

/* Collective. Makes the measurement that of all ranks, and gives rank 0 the record of each, which
 * the caller frees. `modelled` is what the model says of this rank's cache. */
int rank_totals_gather(const struct model_setup *setup, const struct traffic *modelled,
                       struct measurement *measurement, struct rank_records *ranks);

/* Whether the rank's cache could not keep all that it read. */
bool rank_cache_spilled(const struct rank_record *record);

/* --- The stored chunks that more than one MPI rank reads. */

/* Counts them from any one rank's pattern, so no rank has to send a list. The count is UNKNOWN
 * where that would take too long. */
int shared_chunks_count(const struct model_setup *setup, const struct pattern *pattern,
                        uint64_t *count);

/* --- The rows of the table: each stream of a workload with each cache, measured or modelled. */

/* What it points to is valid until the next row is run. */
struct chunk_row {
    /* Its settings. */
    const char *name;
    const struct shape *window;     /* NULL for a trace */
    const struct dataset *recorded; /* NULL except for a trace */
    double scale;                   /* NaN unless the window is a multiple of the chunk */
    double weight;
    bool has_cache; /* the dataset is chunked */
    struct cache cache;

    const char *skipped; /* why it has no figures, or NULL */

    /* Its figures, of all ranks together. A modelled row has only the measurement's traffic. */
    const struct measurement *measurement;
    uint64_t distinct_bytes; /* or UNKNOWN */
    double efficiency;       /* or NaN */

    bool is_modelled;
    double model_s;
    uint64_t peak_cache_bytes;

    /* With several ranks, on rank 0. */
    struct rank_records ranks; /* whose figures are numbered by enum rank_figure */
    uint64_t shared_chunks;    /* or UNKNOWN */
};

/* Runs one row at a time, so that only the report grows with their number. Start with a zeroed one
 * that has the workload, and end with rows_finish, even after a failure. */
struct rows {
    struct chunk_workload *workload;

    /* private */
    const char *scratch_path;
    bool scratch_is_reusable;
    struct measurement measurement;
    struct chunk_row row;
};

size_t rows_count(const struct rows *rows);

/* Collective. Runs the row of that number, which belongs to `rows`; or gives NULL. */
const struct chunk_row *rows_run(struct rows *rows, size_t number);

/* Adds the notes that hold for all the rows, and removes their scratch file. */
int rows_finish(struct rows *rows);

/* --- What only the data in the user's file can tell. */

/* The user's dataset, open for samples. It points into itself, so it must not be copied. */
struct real_data {
    struct dataset dataset;
    struct store store;

    /* private */
    hid_t file, id;
};

/* Fails, saying why, if it cannot be sampled. real_data_close is due even then. */
int real_data_open(struct real_data *data, struct target *target);

/* Returns `result`, unless closing fails. */
int real_data_close(struct real_data *data, int result);

/* Sets what its own filters cost on a sample of it. Gives 1; 0 if that cannot be timed; or -1. */
int real_data_time_filters(struct target *target, struct costs *costs);

/* UNKNOWN and NaN where they cannot be told. */
struct rechunk_price {
    uint64_t present_bytes, stored_bytes;
    double rewrite_s; /* for the whole file, with its check, on this machine's cores */
};

int real_data_price_rechunk(struct target *target, const struct shape *chunk,
                            struct rechunk_price *price);

/* --- The costs of HDF5's work on this machine, from a few short runs on cached scratch files. */

/* A file's filters are timed on a sample of its data, and any others on made-up data. If they
 * cannot be, a note says so, and they keep the costs of usual_costs. */
int calibrate_costs(struct target *target, const char *dir, struct messages *messages,
                    struct costs *costs);

#endif
