/* The rows of the table: each stream of a workload with each cache, measured or modelled. */
#ifndef CHUNK_ROWS_H
#define CHUNK_ROWS_H

#include "measurement.h"
#include "rank_totals.h"
#include "workload.h"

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

#endif
