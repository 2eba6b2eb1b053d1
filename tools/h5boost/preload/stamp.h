/* Whether a file is as it was, without reading it. Any thread may call these. */
#ifndef H5BOOST_PRELOAD_STAMP_H
#define H5BOOST_PRELOAD_STAMP_H

#include <stdbool.h>
#include <stdint.h>

struct stamped_file {
    int descriptor; /* HDF5's own, and valid while the dataset is open */
    uint64_t key;   /* a hash of its device and inode */
    bool is_on_local_disk;
    uint64_t first_hash; /* of the stamp that it had when it was described */
};

enum stamp_worth {
    STAMP_HINTS,      /* the file may change, and keep it */
    STAMP_IS_TOO_NEW, /* the same, until the clock's next tick */
    STAMP_HAS_WRITER, /* the same, until a process closes it */
    STAMP_HAD_WRITER, /* the same: it has changed while open, and we do not ask any more */
    STAMP_PROVES,     /* from now on, any change gives the file another */
};

struct stamp {
    uint64_t hash; /* of its times and size */
    enum stamp_worth worth;
};

int stamp_describe_file(int descriptor, struct stamped_file *file);

/* Whether HDF5 has locked it, which keeps out the writers that lock too. False in doubt. */
bool stamp_file_is_locked(const struct stamped_file *file);

struct stamp stamp_take(const struct stamped_file *file);

/* Whether it is of a file that may be being written just now. */
static inline bool stamp_is_unsettled(struct stamp stamp)
{
    return stamp.worth != STAMP_HINTS && stamp.worth != STAMP_PROVES;
}

/* Whether it is settled, and the file still has it. */
bool stamp_is_current(const struct stamped_file *file, struct stamp stamp);

/* Whether nothing can have been written between the two. */
static inline bool stamps_prove_no_change(struct stamp before, struct stamp now)
{
    return before.worth == STAMP_PROVES && now.worth == STAMP_PROVES && before.hash == now.hash;
}

#endif
