/* The lossless plan that makes a file smaller: the audit forecasts it, and h5rewrite --auto carries
 * it out. It changes no type and no value.
 *
 *   shrink_add       takes in each dataset while its caller has it open
 *   shrink_probe     tries filters on a little of each group of alike datasets
 *   shrink_choose    gives one dataset's new layout, and why. It reads nothing
 *   shrink_forecast  samples more widely, for what all that comes to */
#ifndef SHRINK_SHRINK_H
#define SHRINK_SHRINK_H

#include "base/name_groups.h"
#include "space/footprint.h"

/* The plain bytes that an audit samples of one file. To get them it may decode four times as many.
 */
#define USUAL_SAMPLE_BUDGET (128 * MIB)
#define LEAST_SAMPLE_BUDGET MIB
#define MOST_SAMPLE_BUDGET (4 * GIB)
#define DECODED_PER_SAMPLED_BYTE 4
#define NO_SAMPLE_BUDGET UINT64_MAX

/* --- Chunks. */

/* The nearest layout whose chunks share each axis out evenly and are not tiny. */
struct layout layout_evenly_chunked(const struct layout *present);

/* Those for a dataset that is to be stored in that share of its bytes. They serve the reads that
 * its present layout serves well. */
struct shape chunk_to_compress(const struct dataset *dataset, double stored_share);

/* In place of that share, for rows or frames that repeat each other: they shrink only together. */
#define REPEATING_FRAMES 0.0

/* Whether one chunk or none would do for it; and whether it could be contiguous. */
bool layout_is_small(const struct layout *layout);
bool dataset_may_drop_chunks(const struct dataset *dataset);

/* --- The plan. */

/* What becomes of a dataset's filters. */
enum filter_fate {
    FILTERS_ADDED,
    FILTERS_REPLACED,
    FILTERS_GAIN_NOTHING,
    FILTERS_ARE_TIGHT,
    FILTERS_NOT_WORTH_INDEX,
    FILTERS_SEE_ADDRESSES,
    FILTERS_NOT_WANTED,
    FILTERS_REFUSED,
    FILTERS_NOT_TRIED,

    /* With these, nothing else changes either. */
    FIRST_BARRIER,
    BARRIER_NO_DATA = FIRST_BARRIER,
    BARRIER_TABLE_INDEX,
    BARRIER_ROUNDED,
    BARRIER_PLUGIN,
    BARRIER_MEMORY,
};

enum chunk_fate {
    CHUNKS_STAY,
    CHUNKS_STAY_FOR_INDEX,
    CHUNKS_ARE_RUNS,
    CHUNKS_JOINED,
    CHUNKS_CUT,
    CHUNKS_FITTED,
    CHUNKS_DROPPED,
};

struct shrink_choice {
    enum filter_fate filter_fate;
    enum chunk_fate chunk_fate;
    bool changes;
    struct dataset before, after; /* what they point to is in the current arena */
};

struct shrink_member;

/* Start with a zeroed one that has the first four. */
struct shrink_plan {
    enum framework framework;
    bool has_newest_format;    /* of HDF5 1.10, in which a new dataset gets a smaller index */
    uint64_t page_bytes;       /* of the file, or 0; only a forecast needs it */
    uint64_t most_chunk_bytes; /* that memory allows; 0 for any */

    size_t count;

    /* private */
    uint64_t most_decoded_bytes;         /* of one chunk, for a sample */
    uint64_t spent_bytes, sampled_bytes; /* of the budget, and of values */
    struct shrink_member *members;
    struct named_object *names;
    struct name_groups groups;
    uint32_t *order, *group_starts;
    size_t member_capacity, name_capacity;
    struct arena arena;
};

/* Members are numbered in this order. The footprint needs its stored bytes and chunks, and for a
 * forecast its index; the dataset its name and `has_index`, and an inspection with INSPECT_INDEX.
 */
int shrink_add(struct shrink_plan *plan, const struct dataset *dataset, uint64_t address,
               const struct footprint *footprint);

/* Has just those filters tried on it, in place of gzip. They must outlive the plan. */
void shrink_ask(struct shrink_plan *plan, size_t member, const struct filters *filters);

/* Values that cannot be read are no failure: their datasets keep their filters. */
int shrink_probe(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes);

int shrink_choose(const struct shrink_plan *plan, size_t member, struct shrink_choice *choice);

/* One sentence or two, in the current arena. */
const char *shrink_reason(const struct shrink_choice *choice);

void shrink_plan_free(struct shrink_plan *plan);

/* --- What it comes to. */

/* Some alike datasets. */
struct shrink_group {
    struct dataset example; /* its largest; with no name if there is no such group */
    const char *label;
    uint64_t members;
    double bytes_before, bytes_after;
};

#define FORECAST_GROUPS 3

struct shrink_forecast {
    /* Of the data and the indexes: what the plan saves, and how much of that is owed to filters. */
    double saved_bytes, filters_saved_bytes;
    double doubt_bytes;        /* the standard error of those */
    double page_padding_bytes; /* that all the data would then have */
    double untried_bytes;      /* stored, of datasets whose values could not be sampled */
    uint64_t sampled_bytes;    /* of the values that it goes by */
    double rewrite_s;          /* of the datasets that change, with the check */

    /* Of those that get other filters. The times are one core's, with HDF5's own filters. */
    double plain_bytes;
    double decode_s_before, decode_s_after;

    /* Those that gain most from filters. An example has its new layout. */
    struct shrink_group groups[FORECAST_GROUPS];
};

/* Once the plan is probed. Its texts last as long as the plan. */
int shrink_forecast(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes,
                    struct shrink_forecast *forecast);

/* --- Types that are wider than the values need. That is no part of the plan. */

struct wide_type {
    struct shrink_group group;
    struct datatype narrow;
    double least, most; /* of the sampled values */
    bool leaves_out_fill;
    uint64_t sampled_bytes;
};

#define MOST_WIDE_TYPES 4

struct wide_types {
    struct wide_type items[MOST_WIDE_TYPES];
    size_t count;
};

/* Looks at the largest groups of numbers that take at least so many bytes. */
int shrink_find_wide_types(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes,
                           double least_bytes, struct wide_types *found);

#endif
