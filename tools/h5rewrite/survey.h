/* One input, and all that is decided about its copy before anything is written. */
#ifndef H5REWRITE_SURVEY_H
#define H5REWRITE_SURVEY_H

#include "base/messages.h"
#include "contents/inventory.h"
#include "file_pairs.h"
#include "remarks.h"
#include "run_order.h"
#include "watched_files.h"

/* How a dataset's data gets into the copy. */
enum transfer {
    TRANSFER_NOTHING,   /* it has none of its own */
    TRANSFER_AS_STORED, /* chunk by chunk, with no filter run */
    TRANSFER_RECHUNKED, /* decoded, and encoded again */
    TRANSFER_BY_VALUE,  /* through H5Dread and H5Dwrite, with its references mapped */
};

struct surveyed_dataset {
    size_t object;
    const char *name; /* of its several, the one that the user gave */
    enum transfer transfer;
    const struct dataset *after; /* NULL unless its layout changes */
    uint64_t stored_bytes;
    bool fill_may_refer;

    /* The rules that are for it, or NULL; and whether they give its very name. */
    const struct dataset_rule *layout_rule, *filter_rule;
    bool layout_is_named, filter_is_named;
};

struct file_layout {
    H5F_libver_t least_version; /* of the file's own structures */
    bool renews_objects;        /* each then has that version too, and otherwise its own */
    unsigned superblock_version;
    uint64_t page_bytes; /* or NO_PAGES */
    uint64_t user_block_bytes;
};

struct survey {
    const struct rewrite_options *options;
    const struct file_pairs *pairs;
    const char *input, *output;
    struct request request;
    struct messages *messages;

    struct watched_files watched;
    uint64_t input_bytes;
    hid_t file;
    enum framework framework;
    struct inventory inventory;
    struct file_layout layout; /* of the copy */

    struct surveyed_dataset *datasets; /* in the order of the inventory */
    size_t dataset_count;
    struct remarks remarks;
    struct pair_list needs; /* the pairs whose copies this one names */
    struct arena arena;
};

/* Start with the first six members, and the rest zeroed. This opens the input, and refuses what
 * could not be done. survey_close is due even after a failure. */
int survey_take(struct survey *survey);

/* That of an object of the inventory, or NULL. */
struct surveyed_dataset *survey_find_dataset(const struct survey *survey, size_t object);

/* Puts an object's name before the recorded failure, and gives -1. */
int survey_blame(const struct survey *survey, size_t object);

void survey_close(struct survey *survey);

#endif
