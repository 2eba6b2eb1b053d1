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

    /* private */
    struct names resolved_outputs, resolved_inputs;
    size_t *pair_of_input;
};

/* `inputs` are the files of --into; without that, the options have both. The pairs lie in the
 * current arena. */
int file_pairs_make(struct file_pairs *pairs, const struct rewrite_options *options,
                    const char *const *inputs, size_t count);

/* Refuses outputs that are inputs, that exist without --force, or that cannot be written. */
int file_pairs_check_outputs(const struct file_pairs *pairs, const struct rewrite_options *options,
                             const char *saved_result);

int refuse_input_as_output(const char *output);

/* The pair that reads or writes the file at that path, or NULL. */
const struct file_pair *file_pairs_find_input(const struct file_pairs *pairs, const char *path);
const struct file_pair *file_pairs_find_output(const struct file_pairs *pairs, const char *path);

/* Whether there is a file at that path once the run has ended. */
bool file_pairs_leave(const struct file_pairs *pairs, const char *path);

void file_pairs_free(struct file_pairs *pairs);

#endif
