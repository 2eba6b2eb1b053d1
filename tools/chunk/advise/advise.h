/* The stage that tries other caches, chunks, pages and codecs, on the model or on a sample. It
 * gives findings, advice and the series to plot, as structs. */
#ifndef CHUNK_ADVISE_H
#define CHUNK_ADVISE_H

#include "advice/search/search.h"
#include "advice/wording/wording.h"
#include "base/messages.h"
#include "chunk/measure/measure.h"

/* --- What is wrong with a workload, found by trying other caches and chunk shapes on the model. */

/* Finds the cures at these costs, and adds to the findings; the classic dataset gets none. If a
 * program's closes or flushes are what is wrong, the workload leaves them out from here on, and the
 * cures are those for the mended program. */
int workload_diagnose(struct chunk_workload *workload, const struct costs *costs,
                      struct tuning *tuning, struct findings *findings);

/* --- --advise: a dataset's present and advised settings, and what each does for each stream. */

enum setting_kind { SETTING_PRESENT, SETTING_CACHE, SETTING_RECHUNK, SETTING_KINDS };

extern const char *const setting_names[SETTING_KINDS];

struct stream_prediction {
    const char *name;
    const struct shape *window;
    uint64_t read_calls;
    uint64_t write_calls;
    bool sampled;
    double predicted_s;
    double lone_window_s; /* for one window anywhere, from a cold cache */

    /* On a given storage, and NaN without one. The times then include all of these. */
    double requests, metadata_requests;
    bool lacks_heap; /* and so they are too few */
};

struct setting {
    const struct prediction *prediction; /* its chunks and cache, and the sums over the streams */
    struct paging paging;
    double predicted_s; /* summed over the streams, by weight */
    struct stream_prediction *streams;
    size_t stream_count;

    const char *fix; /* its plan in words; NULL for the present setting */
    size_t rewrite;  /* whose command goes before that, or NO_REWRITE */
};

struct dataset_advice {
    const struct dataset *dataset;
    bool cache_is_good;  /* as it is */
    uint64_t edge_bytes; /* the exact size at which the advised cache reaches its result */

    /* By enum setting_kind. SETTING_RECHUNK is counted only if it is worth a rewrite, and may
     * have new pages alone. */
    struct setting settings[SETTING_KINDS];
    size_t setting_count;
    const char *why_not_rechunked; /* otherwise: sentences that say what was assumed */

    /* Of SETTING_RECHUNK. */
    struct rechunk_price price;
    const struct harms *harms;
    bool keeps_chunks;
};

/* The advice points to the workload and the cures, and into the current arena. New chunks or pages
 * for a file are added to the rewrites. */
int dataset_advise(struct chunk_workload *workload, const struct costs *costs,
                   const struct tuning *tuning, struct rewrites *rewrites,
                   struct dataset_advice *advice);

/* --- --verify: runs the present and advised settings for real, on each stream's first accesses. */

/* One stream with one setting. */
struct verify_trial {
    enum setting_kind setting;
    const char *name;
    const struct shape *window;

    uint64_t accesses;
    bool sampled; /* the stream has more */

    uint64_t predicted_calls; /* to the file, reads and writes together */
    uint64_t measured_calls;
    double predicted_s;
    double measured_s;
};

struct verify_trials {
    struct verify_trial *items; /* in the current arena */
    size_t count;
};

/* A stream of which even one access is too much gets a note instead of trials. */
int verify_advice(struct chunk_workload *workload, const struct costs *costs,
                  const struct dataset_advice *advice, struct verify_trials *trials);

/* --- For the plots: a workload's modelled efficiency against the size of its cache. */

struct curve_point {
    uint64_t cache_bytes;
    double efficiency;
};

struct efficiency_curve {
    const char *name;
    bool is_context; /* not the workload's own window, but a tile to compare it with */
    struct curve_point *points;
    size_t point_count;
};

/* Its arrays and texts lie in the current arena. */
struct efficiency_curves {
    struct efficiency_curve *items;
    size_t count;
    double w0; /* of all the curves, whose slots are ample */
    bool sampled;

    /* The places to mark. */
    uint64_t present_bytes;
    double present_efficiency; /* NaN unless there is just one stream */
    uint64_t edge_bytes;
    uint64_t bypassed_below_bytes; /* UNKNOWN for filtered chunks */
};

int efficiency_curves_model(const struct chunk_workload *workload, const struct tuning *tuning,
                            struct efficiency_curves *curves);

/* --- For the plots: how often a workload's first stream reads each chunk, by the model. */

#define MAX_MAP_CELLS 48 /* along each side */

/* One side of the map. */
struct map_side {
    unsigned axis;        /* of the dataset */
    uint64_t chunks;      /* along it */
    uint64_t cell_chunks; /* in each cell but the last */
    uint64_t cells;
};

/* The grid of chunks, seen along all but its two longest axes. With only one axis, both sides have
 * it, and the map is one cell high. */
struct read_map {
    const char *name;  /* in the current arena */
    uint64_t accesses; /* that were modelled */
    bool sampled;      /* the stream has more */

    struct map_side down;
    struct map_side across;
    double reads_per_chunk[MAX_MAP_CELLS][MAX_MAP_CELLS]; /* [down][across] */
};

int read_map_model(const struct chunk_workload *workload, struct read_map *map);

/* --- --codecs: lossless filters, tried on a sample of the user's chunks. */

struct codec_row {
    const char *name; /* as --filter takes it */
    struct filters filters;
    bool is_present;
    const char *skipped; /* why it has no figures, or NULL */

    double stored_bytes; /* of the whole dataset */
    double read_bytes_per_s, write_bytes_per_s;
    bool is_estimate;  /* its size is from a part of the dataset */
    bool is_confirmed; /* it has been timed in turns with the present one */
};

/* What it points to lies in the current arena. */
struct codec_study {
    const struct target *target;
    struct shape chunk; /* the dataset's own, or one for contiguous data */
    double plain_bytes; /* of the elements in stored chunks */
    uint64_t sample_bytes;

    struct codec_row *rows;
    size_t count;
    const struct codec_row *present;

    /* Each is NULL if it is no better than the present one. The first needs no plugin that the file
     * does not need already; the second is clearly better still, and does. */
    const struct codec_row *recommended, *with_plugin;
};

int codecs_study(struct codec_study *study, struct target *target,
                 const struct chunk_options *options, struct messages *messages);

/* Such as "any HDF5". */
const char *codec_readers(const struct filters *filters);

/* --- Which of the filters that were tried to recommend. */

/* Filters are judged by the time to read the data from storage of this speed, plus this share of
 * the time to write it there. */
#define JUDGED_BYTES_PER_S 200e6
#define JUDGED_WRITES_PER_READ 0.2

/* By that measure, beside the present filters. */
double codec_speedup(const struct codec_study *study, const struct codec_row *row);

#endif
