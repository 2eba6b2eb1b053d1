/* The copy's groups, committed types, datasets and links, and the values that go into them. */
#ifndef H5REWRITE_WRITE_INTERNAL_H
#define H5REWRITE_WRITE_INTERNAL_H

#include "h5rewrite/write/write.h"

#include "h5rewrite/survey/survey.h"
#include "hdf5/old_headers.h"

/* A copy while it is being written. Start with a zeroed one that has the first three. */
struct copy {
    struct survey *survey;
    struct outcome *outcome;
    hid_t file;
    uint64_t lost_references; /* whose objects had been deleted, and that are now null */

    /* private: by an object's index in the inventory */
    struct map addresses;
    struct map awaiting_link; /* 1 for one that lasts only by a count of our own */
    unsigned depth;           /* of datasets that wait for what their fill value refers to */
    H5F_libver_t version;     /* in which objects are being created */

    /* private: the objects whose attributes are on holders */
    struct joining *joinings;
    size_t joining_count, joining_capacity;
    struct header_format header_format;
};

int structure_create(struct copy *copy);

int copy_use_version(struct copy *copy, H5F_libver_t version);

/* Where an object of the inventory is; 0 until it has been created. */
uint64_t copy_address(const struct copy *copy, size_t object);

/* Creates it ahead of its link, unless it is there. */
int copy_provide(struct copy *copy, size_t object);

/* The type to create something with that had `type`: the copy's own, if that is committed. The
 * caller closes it; it is negative after a failure. */
hid_t copy_type(struct copy *copy, hid_t type);

void structure_free(struct copy *copy);

/* Turns references to the original's objects into references to the copy's, which are created if
 * need be. */
int elements_map_references(struct copy *copy, const struct value_plan *plan, void *elements,
                            size_t count);

/* Of two open objects. If they may refer to others, every object must have been created. */
int attributes_copy(struct copy *copy, hid_t original, hid_t copied);

/* Once the copy, which is that file, is closed. */
int attributes_join(struct copy *copy, int fd);

/* Gives a dataset that has just been created its attributes and data. The ids stay the caller's. */
int dataset_finish(struct copy *copy, struct surveyed_dataset *surveyed, hid_t original,
                   const struct dataset *before, hid_t copied);

int copy_by_value(struct copy *copy, const struct dataset_pair *pair, progress_listener listener);

/* Creates the copy, with nothing in it, in that empty file. Gives a negative id after a failure. */
hid_t file_layout_create(const struct survey *survey, int fd);

/* The version in which to create the copy of a group or a type, and of a dataset. Unless the latest
 * format was asked for, it is the oldest that gives the format of the original. */
int version_for_object(const struct survey *survey, hid_t object, H5F_libver_t *version);
int version_for_dataset(const struct survey *survey, const struct surveyed_dataset *surveyed,
                        hid_t id, const struct dataset *before, H5F_libver_t *version);

#endif
