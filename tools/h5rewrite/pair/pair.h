/* An input and its copy, as the survey, the writing and the check share them. This stage decides
 * nothing. */
#ifndef H5REWRITE_PAIR_PAIR_H
#define H5REWRITE_PAIR_PAIR_H

#include "app/staged_file.h"
#include "contents/inventory.h"
#include "contents/value_boxes.h"
#include "h5rewrite/request/request.h"
#include "shrink/shrink.h"

#include <sys/stat.h>

/* What there is to say of one copy, beyond its figures. Some remarks name a thing that could not be
 * checked, and a copy that has any of those is not called verified. */

enum remark {
    REMARK_UNLINKED,
    REMARK_RENAMED,
    REMARK_OTHER_FILE,
    REMARK_RAW_FILE,
    REMARK_MISSING_ALIKE,
    REMARK_FILLED,

    FIRST_UNCHECKED_REMARK,
    REMARK_MISSING = FIRST_UNCHECKED_REMARK,
    REMARK_UNREADABLE_FILE,
    REMARK_UNREADABLE_OBJECT,
    REMARK_DROPPED,
    REMARK_UNCHECKED_PLUGIN,
    REMARK_BEING_WRITTEN,
    REMARK_KINDS,
};

/* A zeroed one is empty. */
struct remarks {
    struct names subjects[REMARK_KINDS];
};

/* A failed allocation is recorded, so callers need not check. */
void remarks_add(struct remarks *remarks, enum remark kind, const char *subject);

/* Says the others as notes. */
void remarks_note(const struct remarks *remarks, const char *output, struct messages *messages);

/* A sentence in the current arena, or NULL if there is no remark of that kind. */
const char *remark_text(const struct remarks *remarks, enum remark kind);

bool remarks_leave_doubt(const struct remarks *remarks);

void remarks_free(struct remarks *remarks);

/* The files that a copy is made from, which must not change meanwhile. */

/* A zeroed one is empty. */
struct watched_files {
    struct names paths;
    struct stat *before;
    size_t capacity;
};

/* Call it before the file is read. `bytes` gets its size, and may be NULL. */
int watch_file(struct watched_files *watched, const char *path, uint64_t *bytes);

/* Fails if one is no longer as it was. That then takes the place of any other failure. */
int watched_files_check(const struct watched_files *watched);

void watched_files_free(struct watched_files *watched);

/* One input, and all that is decided about its copy before anything is written. */

/* How a dataset's data gets into the copy. */
enum transfer {
    TRANSFER_NOTHING,   /* it has none of its own */
    TRANSFER_AS_STORED, /* chunk by chunk, with no filter run */
    TRANSFER_RECHUNKED, /* decoded, and encoded again */
    TRANSFER_BY_VALUE,  /* through H5Dread and H5Dwrite, with its references mapped */
};

/* Opening a small dataset takes longer than moving its data. So where a file has many, each is
 * finished as it is created, though their headers then lie among their data. */
enum haste {
    HASTE_NONE,
    HASTE_WHILE_OPEN, /* by the same steps as any other */
    HASTE_BY_HDF5,    /* by H5Ocopy, which takes half as long where nothing changes */
};

struct surveyed_dataset {
    size_t object;
    const char *name; /* of its several, the one that the user gave */
    enum transfer transfer;
    enum haste haste;
    const struct dataset *after; /* NULL unless its layout changes */
    const char *reason;          /* for what --auto does with it; or NULL */
    uint64_t stored_bytes;
    bool sets_fill_anew; /* as its creation list cannot bring the value into another file */

    /* The rules that are for it, or NULL; and whether they give its very name. */
    const struct dataset_rule *layout_rule, *filter_rule;
    bool layout_is_named, filter_is_named;
};

struct file_layout {
    H5F_libver_t least_version; /* of the file's own structures */
    bool renews_objects;        /* each then has that version too, and otherwise its own */
    bool shares_messages;       /* see hdf5/shared_messages.h */
    unsigned superblock_version;
    uint64_t page_bytes; /* or NO_PAGES */
    uint64_t user_block_bytes;
};

struct survey {
    const struct rewrite_options *options;
    const struct file_pairs *pairs;
    const char *input, *output;
    struct rewrite_request request;
    bool has_globs; /* so any number of datasets may change */
    struct messages *messages;

    struct watched_files watched;
    uint64_t input_bytes;
    hid_t file;
    enum framework framework;
    struct inventory inventory;
    struct file_layout layout; /* of the copy */

    struct surveyed_dataset *datasets; /* in the order of the inventory */
    size_t dataset_count, dataset_capacity;
    struct shrink_plan shrinking; /* under --auto. Its members are the linked datasets */
    struct names reasons;
    struct remarks remarks;
    struct pair_list needs; /* the pairs whose copies this one names */
    struct arena arena;
};

/* That of an object of the inventory, or NULL. */
struct surveyed_dataset *survey_find_dataset(const struct survey *survey, size_t object);

/* Puts an object's name before the recorded failure, and gives -1. */
int survey_blame(const struct survey *survey, size_t object);

/* The layout of an open file. */
int file_layout_read(hid_t file, struct file_layout *layout);

/* These copy so many of the input's first bytes into that file, and compare the two. That is for
 * its user block, or for all of it. */
int first_bytes_copy(const struct survey *survey, int fd, uint64_t bytes);
int first_bytes_compare(const struct survey *survey, int fd, uint64_t bytes);

/* Whether the input's own bytes would do as its copy, should a rewrite turn out larger. */
bool survey_may_copy_bytes(const struct survey *survey);

/* What came of one file's rewrite, or under --dry-run what would. */

struct dataset_outcome {
    uint64_t stored_bytes; /* or UNKNOWN */
    double elapsed_s;      /* with its check */
    uint64_t source_sum;   /* of its values, if it was rechunked and is to be checked */
};

struct outcome {
    struct dataset_outcome *datasets; /* in the order of the survey's */
    uint64_t file_bytes;
    uint64_t lost_references;             /* to deleted objects, which are null in the copy */
    uint64_t memory_bytes, scratch_bytes; /* the most that one dataset takes */
    double elapsed_s, check_s;
};

/* A dataset and its copy, both open. */

/* Addresses. */
struct object_pair {
    uint64_t original, copy;
};

struct paired_dataset {
    hid_t id;
    struct dataset dataset;
    struct store store;
};

/* It points into itself and into the current arena, so it must not be copied. */
struct dataset_pair {
    const struct surveyed_dataset *surveyed; /* NULL unless this run copies it */
    struct paired_dataset original, copy;
};

/* With chunk caches of that size. dataset_pair_close is due even after a failure. */
int dataset_pair_open(struct dataset_pair *pair, hid_t original_file, hid_t copy_file,
                      struct object_pair objects, uint64_t cache_bytes);

/* For one that has data of its own. Finds the chunks of the original, and if `is_written` those of
 * the copy too. */
int dataset_pair_open_stores(struct dataset_pair *pair, bool is_written);

/* The same for a surveyed dataset. */
int dataset_pair_prepare(struct dataset_pair *pair, const struct survey *survey,
                         const struct surveyed_dataset *surveyed, bool is_written);

/* Both steps. */
int dataset_pair_open_surveyed(struct dataset_pair *pair, const struct survey *survey,
                               const struct surveyed_dataset *surveyed, hid_t copy_file,
                               uint64_t copy_address, bool is_written);

/* Boxes of values are read through H5Dread from the leading dataset, and given to `each` with the
 * visit as its context. Start with a zeroed one that has the first three. */
struct value_visit {
    box_visitor each;
    void *context;
    bool copy_leads;
    struct value_reader leading, other;
};

/* Of one box, or for NULL of all that the leading one has stored. */
int dataset_pair_visit_values(struct value_visit *visit, const struct dataset_pair *pair,
                              const struct box *box, progress_listener listener);

/* Returns `result`, unless closing fails. */
int dataset_pair_close(struct dataset_pair *pair, int result);

/* Copying and comparing chunks as they are stored, which needs no filter. */

/* HDF5 gives its own filters the parameters that it sees fit, and other writers may have chosen
 * others. Nor does it hand out a short chunk that has no filter. */
bool can_copy_as_stored(const struct dataset_pair *pair);

int copy_as_stored(const struct dataset_pair *pair, progress_listener listener);

/* Fails at a difference. `listener` may be NULL. */
int compare_as_stored(const struct dataset_pair *pair, progress_listener listener);

/* How far the copy, or the check, of a file is. */

/* `output` is had stored as it grows; it may be NULL. */
void meter_start(const struct survey *survey, const struct staged_file *output);

/* The dataset that meter_advance is about to be told so many bytes of. */
void meter_begin_dataset(const struct surveyed_dataset *surveyed, double work_bytes);

/* A progress_listener. */
void meter_advance(uint64_t bytes);

/* The plain bytes of a store's chunks. */
double store_plain_bytes(const struct store *store);

/* The filters that h5rewrite itself gives to HDF5. */

/* To create a dataset, HDF5 needs each of its plugins, and lets them alter their parameters. So
 * that one can be created just as it was, this puts stand-ins in their place, which do nothing.
 * They must be removed before any data moves, at a time when no dataset is open. */
int plugins_add_stand_ins(const struct filters *filters);
int plugins_remove_stand_ins(void);

/* Fails if HDF5 lacks one of them. `purpose` is what needs it. */
int refuse_missing_plugin(const struct filters *filters, const char *purpose);

#endif
