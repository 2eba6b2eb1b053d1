/* The parts of a comparison. */
#ifndef H5REWRITE_CHECK_INTERNAL_H
#define H5REWRITE_CHECK_INTERNAL_H

#include "h5rewrite/check/check.h"

/* A walk through two files in step, as a reader would go: from two objects that should be alike to
 * those that their links, references and types lead to. It owes nothing to the inventory by which
 * the copy was made, and so finds what that has missed. */

struct compared_file {
    hid_t id;
    const char *place; /* the path by which a reader opens it, and from which its names lead on */
};

/* Start with a zeroed one that has the first four. */
struct comparison {
    struct compared_file original, copy;
    struct leads *leads;       /* takes the names of what lies in other files */
    const struct map *remains; /* the addresses whose references may have become null; or NULL */

    size_t count; /* of the pairs so far */

    /* private */
    struct object_pair *pairs;
    size_t capacity, taken;
    struct map partners, copy_set;
};

/* Notes that a reader gets to both in the same way. Gives 1, 0 if either has another partner
 * already, or -1. */
int comparison_pair(struct comparison *comparison, uint64_t original, uint64_t copy);
bool comparison_has(const struct comparison *comparison, uint64_t original);

/* Takes the next pair that is still to be compared, if there is one. */
bool comparison_next(struct comparison *comparison, struct object_pair *pair);

void comparison_free(struct comparison *comparison);

/* Records that the copy differs in its `what`, and gives -1. */
int differs_in(const char *what);

/* Whether elements in memory have the same values, and references that lead alike: 1, 0 or -1. The
 * objects that those lead to are paired in the comparison. */
int elements_equal(struct comparison *comparison, const struct value_plan *plan,
                   const void *original, const void *copied, size_t count);

/* Comparing all of two files but their datasets' values. Each of these fails, saying what differs.
 * What they find further on goes into the comparison: objects to its pairs, and names to its leads.
 */

int check_file_layout(const struct survey *survey, hid_t copy);

/* The comments and attributes of two open objects. */
int check_annotations(struct comparison *comparison, hid_t original, hid_t copied);

/* Sets their kind. With `wholly`, it compares their links, comment and attributes too. */
int check_object(struct comparison *comparison, struct object_pair objects, bool wholly,
                 H5I_type_t *type);

int check_type_and_shape(struct comparison *comparison, const struct dataset_pair *pair);
int check_fill(struct comparison *comparison, const struct dataset_pair *pair);

/* Of two virtual datasets, or two in external storage. Others have none. */
int check_sources(struct comparison *comparison, const struct dataset_pair *pair);

/* Those three, and that a surveyed dataset's copy has the layout that was asked for. */
int check_description(struct comparison *comparison, const struct dataset_pair *pair);

/* Comparing through H5Dread. */

/* These fail at a difference. The first takes in all that is stored in the original, and the second
 * is for a type with no references. */
int compare_by_value(struct comparison *comparison, const struct dataset_pair *pair,
                     progress_listener listener);
int compare_box(const struct dataset_pair *pair, const struct box *box);

/* Fails unless two datasets that this run did not write give a reader the same values. */
int other_values_compare(struct comparison *comparison, struct object_pair objects);

/* The part of the check that does not rest on our own coder: some boxes of a dataset and of its
 * copy, read through H5Dread. It takes the first and last elements, a box on the far edge of each
 * axis, and as many more as are quick to decode. Does nothing where HDF5 lacks a filter. */
int check_sample(const struct dataset_pair *pair, uint64_t seed);

/* What lies in the files that names lead to. Where the original and the copy get to one file, it is
 * only searched for further names. Where they get to two, those must hold the same: all of it
 * behind a link, and the values of a source. Chunks and filters may differ. */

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

#endif
