/* What is to change in one file, from the command line or from a plan. */
#ifndef H5REWRITE_REQUEST_H
#define H5REWRITE_REQUEST_H

#include "dataset/filter.h"

#define NO_PAGES 0
#define LEAST_PAGE_BYTES 512 /* HDF5's own limits */
#define MOST_PAGE_BYTES GIB

/* A --dataset with what follows it, or a plan's entry. */
struct dataset_rule {
    const char *pattern; /* NULL for all datasets */

    bool sets_layout;
    struct shape chunk; /* of rank 0 for contiguous data; an axis may be WHOLE_AXIS */
    bool sets_filters;
    struct filters filters;

    /* A plan names one dataset, and may say what it was like. The texts may be NULL. */
    bool is_planned, has_planned_shape;
    struct shape planned_shape;
    const char *planned_type;
    const char *planned_filters;

    bool has_matched; /* a dataset of any file */
};

enum format_choice { FORMAT_KEEP, FORMAT_LATEST, FORMAT_NOT_GIVEN };

/* The names of the first two, then NULL. */
extern const char *const format_choice_names[];

struct request {
    struct dataset_rule *rules; /* a later one overrides an earlier */
    size_t rule_count;
    uint64_t page_bytes; /* UNKNOWN to keep them as they are, or NO_PAGES */
    unsigned format;     /* enum format_choice */
};

#endif
