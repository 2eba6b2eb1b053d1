/* Saved results that belong together: those in one folder, or a single file. */
#ifndef REPORTER_RESULT_SET_H
#define REPORTER_RESULT_SET_H

#include "base/names.h"
#include "report/document/document.h"

#define MAX_SETS 2 /* on a page */

struct saved_result {
    const char *path;
    json_t *report;
};

/* A zeroed one is empty. It owns all but its title. */
struct result_set {
    const char *title;
    struct names names; /* in a folder, each file's without .json; of a single file, its tool's */
    struct saved_result *results; /* one for each name */

    /* private */
    size_t capacity;
    struct arena arena;
};

/* Reads a file, or each *.json in a folder, and protects them from being written over. */
int result_set_load(struct result_set *set, const char *path);

/* The same for one file. With NULL for `name`, the result is named after its tool. */
int result_set_load_file(struct result_set *set, const char *path, const char *name);

/* NULL if the set has none of that name. */
const struct saved_result *result_set_find(const struct result_set *set, const char *name);

void result_set_free(struct result_set *set);

#endif
