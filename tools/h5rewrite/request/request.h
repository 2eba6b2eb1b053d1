/* What a run is asked to do: which files, in which order, and what is to change in each. This
 * stage opens no HDF5 file. */
#ifndef H5REWRITE_REQUEST_REQUEST_H
#define H5REWRITE_REQUEST_REQUEST_H

#include "app/options.h"
#include "rewrite/schedule.h"

/* What is to change in one file, from the command line or from a plan. */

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

struct rewrite_request {
    struct dataset_rule *rules; /* a later one overrides an earlier */
    size_t rule_count;
    bool shrinks;        /* --auto: the command line's rules then say which filters to try */
    uint64_t page_bytes; /* UNKNOWN to keep them as they are, or NO_PAGES */
    unsigned format;     /* enum format_choice */
};

/* h5rewrite's command line. */

struct rewrite_options {
    const char **files; /* IN and OUT, or with --into only inputs */
    size_t file_count;
    const char *into;
    const char *master;
    const char *plan;
    struct rewrite_request request;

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

/* The inputs of a run, each with its output. */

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

/* Fails unless that file may be written, or with `force` replaced. */
int file_check_output(const char *output, bool force);

/* The pair that reads or writes the file at that path, or NULL. */
const struct file_pair *file_pairs_find_input(const struct file_pairs *pairs, const char *path);
const struct file_pair *file_pairs_find_output(const struct file_pairs *pairs, const char *path);

/* Whether there is a file at that path once the run has ended. */
bool file_pairs_leave(const struct file_pairs *pairs, const char *path);

void file_pairs_free(struct file_pairs *pairs);

/* The order in which a run writes its copies. One that names another reads wrongly until that is
 * there, so it comes later; then a run that fails or is killed leaves only copies that work. */

/* Numbers of pairs. A zeroed one is empty. */
struct pair_list {
    size_t *items;
    size_t count, capacity;
};

int pair_list_add(struct pair_list *list, size_t pair);

/* `needs` has for each pair those whose copies its own names. Gives all the pairs, in the current
 * arena, or NULL. */
const size_t *run_order_find(const struct file_pairs *pairs, const struct pair_list *needs);

/* After a failure, when so many of that order have been written. Of copies that name each other in
 * a circle, this removes those that still lack one. */
void run_order_withdraw(const struct file_pairs *pairs, const struct pair_list *needs,
                        const size_t *order, size_t written);

/* --plan: the changes that another tool advised, from its saved result. */

/* A zeroed one is empty. */
struct saved_plan {
    const char *path;
    struct names files; /* that it is about */

    /* private */
    json_t *entries_by_file; /* an array of arrays, in the order of `files` */
    size_t *file_of_input;
};

/* saved_plan_free is due even after a failure. */
int saved_plan_read(struct saved_plan *plan, const char *path);

/* Finds the plan's file that each input is: the same file, or else one of the same name. A plan for
 * one file that is none of them is taken to be for them all. */
int saved_plan_match(struct saved_plan *plan, const struct file_pairs *pairs);

/* Adds what it says of one input to the request, in the current arena. Gives 1, 0 if it says
 * nothing, or -1. */
int saved_plan_request(const struct saved_plan *plan, size_t input,
                       struct rewrite_request *request);

void saved_plan_free(struct saved_plan *plan);

#endif
