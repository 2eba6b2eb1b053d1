/* The inputs of a run, each with its output. */
#ifndef H5REWRITE_FILE_PAIRS_H
#define H5REWRITE_FILE_PAIRS_H

#include "base/names.h"
#include "rewrite_options.h"

struct file_pair {
    const char *input, *output;
};

/* A zeroed one is empty. */
struct file_pairs {
    struct file_pair *items;
    size_t count;
    bool replaces_files; /* some output exists, and --force was given */

    /* private */
    struct names resolved_outputs;
};

/* `inputs` are the files of --into; without that, the options have both. The pairs lie in the
 * current arena. */
int file_pairs_make(struct file_pairs *pairs, const struct rewrite_options *options,
                    const char *const *inputs, size_t count);

/* Refuses outputs that are inputs, that exist without --force, or that cannot be written. */
int file_pairs_check_outputs(const struct file_pairs *pairs, const struct rewrite_options *options,
                             const char *saved_result);

/* Whether the run will write that path. */
bool file_pairs_write(const struct file_pairs *pairs, const char *path);

void file_pairs_free(struct file_pairs *pairs);

#endif
