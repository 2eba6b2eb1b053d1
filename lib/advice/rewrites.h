/* The changes to files that a run advises: its result's plan, and the h5rewrite commands for it. */
#ifndef ADVICE_REWRITES_H
#define ADVICE_REWRITES_H

#include "advice/plan.h"
#include "base/names.h"
#include "dataset/dataset.h"

#define NO_REWRITE SIZE_MAX

/* Of one dataset, or of a file itself. */
struct rewrite {
    size_t file;         /* its number among the files */
    const char *dataset; /* NULL for the file itself */
    const char *glob;    /* that stands for it and for those like it in a command; or NULL */
    bool renews_format;
    uint64_t page_bytes; /* of the file itself; 0 to keep them */

    /* What the dataset is like, and is to be like. A chunk of rank 0 is contiguous data. */
    struct shape shape, chunk;
    const char *type, *filter;
    bool changes_layout, changes_filter;

    size_t next_in_file; /* or NO_REWRITE */
};

/* A zeroed one is empty. It owns its texts. */
struct rewrites {
    struct rewrite *items;
    size_t count;
    struct names files;

    /* How a command can name a plan that is too long to spell out. Either may be NULL. */
    const char *saved_result;   /* where this run's result goes */
    const char *saving_command; /* that saves a file's plan, given that file's name and --save */

    /* private */
    size_t capacity, file_capacity;
    struct rewritten_file *of_files;
    struct map indexes; /* from a hash of a file and a dataset to an item's index plus one */
    struct arena arena;
};

/* Adds what the plan changes in the dataset's file, or merges it with what is there, and gives its
 * index. The plan must be one that fix_rewrites accepts. After a failure it gives NO_REWRITE. */
size_t rewrites_add(struct rewrites *rewrites, const struct plan *plan,
                    const struct dataset *dataset, const char *glob);

/* Notes that its file is one of several alike that a program opens. */
void rewrites_mark_series(struct rewrites *rewrites, size_t index);

/* Once all are added: the lines for one of them, in the current arena. Their command makes all the
 * changes to that file, so that one copy gets them all. */
const char *rewrites_command(const struct rewrites *rewrites, size_t index);

/* The same, and then `lines`. For NO_REWRITE it is only those. */
const char *rewrites_before(const struct rewrites *rewrites, size_t index, const char *lines);

/* The pages that a file is to get; 0 if none have been planned. */
uint64_t rewrites_page_bytes(const struct rewrites *rewrites, const char *file);

/* The path of a dataset's file from here, and the names that its copies get. */
const char *rewritten_file(const struct dataset *dataset);
const char *rechunked_copy(const char *file);
const char *packed_copy(const char *file);

void rewrites_free(struct rewrites *rewrites);

#endif
