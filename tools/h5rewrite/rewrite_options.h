/* h5rewrite's command line. */
#ifndef H5REWRITE_REWRITE_OPTIONS_H
#define H5REWRITE_REWRITE_OPTIONS_H

#include "app/options.h"
#include "request.h"
#include "rewrite/schedule.h"

struct rewrite_options {
    const char **files; /* IN and OUT, or with --into only inputs */
    size_t file_count;
    const char *into;
    const char *plan;
    struct request request;

    struct resources resources;
    bool memory_given;
    const char *scratch_dir; /* NULL for beside the output */
    bool dry_run;
    bool verifies;
    bool force;
    bool drops_unlinked;

    /* private */
    size_t file_capacity, rule_capacity;
};

extern const struct argp_option rewrite_option_table[];

struct rewrite_options rewrite_options_default(void);

int rewrite_options_parse(void *state, int key, const char *value, struct options *shared);

#endif
