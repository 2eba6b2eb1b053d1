/* h5prof's own options. */
#ifndef H5PROF_OPTIONS_H
#define H5PROF_OPTIONS_H

#include "app/storage_options.h"

struct h5prof_options {
    /* Files to write, or NULL. */
    const char *trace;
    const char *timeline;

    /* The chunk cache to give every dataset: UNKNOWN, or NaN, where it is to stay as it is. */
    uint64_t cache_bytes;
    uint64_t slots;
    double w0;

    struct storage_options storage;
    const struct options *shared;
};

extern const struct argp_option h5prof_option_table[];

struct h5prof_options h5prof_default_options(void);

/* The `parse` of a struct tool whose state is a struct h5prof_options. */
int h5prof_parse_option(void *state, int key, const char *value, struct options *shared);

/* Fails if an output cannot be written, is an input, or is another output too. */
int h5prof_check_outputs(const struct h5prof_options *options);

#endif
