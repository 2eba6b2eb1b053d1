/* Whether a file is as it was, without reading it. Any thread may call these. */
#ifndef H5BOOST_PRELOAD_STAMP_H
#define H5BOOST_PRELOAD_STAMP_H

#include <stdbool.h>
#include <stdint.h>

struct stamped_file {
    int descriptor; /* HDF5's own, and valid while the dataset is open */
    uint64_t key;   /* a hash of its device and inode */
    bool is_on_local_disk;
};

enum stamp_worth {
    STAMP_HINTS,      /* the file may change, and keep it */
    STAMP_IS_TOO_NEW, /* the same, until the clock's next tick */
    STAMP_HAS_WRITER, /* the same, until a process closes it */
    STAMP_PROVES,     /* from now on, any change gives the file another */
};

struct stamp {
    uint64_t hash; /* of its times and size */
    enum stamp_worth worth;
};

int stamp_describe_file(int descriptor, struct stamped_file *file);

struct stamp stamp_take(const struct stamped_file *file);

/* Whether it is of a file that is being written just now. */
static inline bool stamp_is_unsettled(struct stamp stamp)
{
    return stamp.worth == STAMP_IS_TOO_NEW || stamp.worth == STAMP_HAS_WRITER;
}

/* Whether it is settled, and the file still has it. */
bool stamp_is_current(const struct stamped_file *file, struct stamp stamp);

/* Whether nothing can have been written between the two. */
static inline bool stamps_prove_no_change(struct stamp before, struct stamp now)
{
    return before.worth == STAMP_PROVES && now.worth == STAMP_PROVES && before.hash == now.hash;
}

#endif
