/* What lies in the files that names lead to. Where the original and the copy get to one file, it is
 * only searched for further names. Where they get to two, those must hold the same: all of it
 * behind a link, and the values of a source. Chunks and filters may differ. */
#ifndef H5REWRITE_OTHER_CONTENTS_H
#define H5REWRITE_OTHER_CONTENTS_H

#include "comparison.h"
#include "leads.h"

enum arrival {
    ARRIVAL_FAILED = -1,
    ARRIVAL_NOWHERE, /* on both sides */
    ARRIVAL_AT_OBJECT,
    ARRIVAL_AT_LINK, /* that is on the way, and is not a hard one */
    ARRIVAL_IN_RUN,  /* at an input, and at its copy */
};

/* Start with a zeroed one that has the leads. */
struct other_contents {
    struct leads *leads;

    /* private: a comparison for each pair of places, of which the latest has its files open */
    struct names keys;
    struct comparison *comparisons;
    size_t capacity;
    size_t open_number; /* plus one */
};

/* Takes a lead whose places are the two files, goes down its path, and compares what is there. At a
 * link, it changes the lead into the rest of the way, with texts in the current arena. */
enum arrival other_contents_reach(struct other_contents *contents, struct lead *lead);

int other_contents_close(struct other_contents *contents);

/* Fails unless that part of the two is the same. HDF5 reads zeros past a raw file's end. */
int raw_files_compare(const char *original, const char *copy, uint64_t offset, uint64_t bytes);

#endif
