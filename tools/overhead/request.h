/* What the user asked overhead to do, and doing it. */
#ifndef OVERHEAD_REQUEST_H
#define OVERHEAD_REQUEST_H

#include "app/values.h"
#include "experiment.h"

struct request {
    struct experiment experiment; /* what all rows share */
    unsigned styles, indexes;     /* a bit for each */
    size_t ratios_given;
    struct sweep chunks;
    bool classic; /* no option asked for more than the classic test */
    bool explain, advise, strict;
    const char **files;
    size_t file_count, file_capacity;
};

int request_add_file(struct request *request, const char *path);
/* Takes a style, a split ratio, `cache` or `usage`. Gives 1 if the word is none of these. */
int request_add_word(struct request *request, const char *word);
/* Fills in the defaults, and checks the options against each other. */
int request_settle(struct request *request);
/* These return the exit status that the results call for, or -1. */
int request_experiments(const struct request *request, bool plotted, json_t *report);
int request_audits(const struct request *request, json_t *report);

#endif
