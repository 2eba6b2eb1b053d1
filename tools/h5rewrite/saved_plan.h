/* --plan: the changes that another tool advised, from its saved result. */
#ifndef H5REWRITE_SAVED_PLAN_H
#define H5REWRITE_SAVED_PLAN_H

#include "file_pairs.h"
#include "report/document/document.h"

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
int saved_plan_request(const struct saved_plan *plan, size_t input, struct request *request);

void saved_plan_free(struct saved_plan *plan);

#endif
