/* Object headers of version 1, by their bytes.
 *
 * They keep attributes in one list, through which HDF5 looks to open or add any. So where there are
 * many, they are read and written on holders of a few each. A holder is a committed type with no
 * link, whose header is a list of the same kind. */
#ifndef HDF5_OLD_HEADERS_H
#define HDF5_OLD_HEADERS_H

#include "hdf5/h5.h"

#define ATTRIBUTES_PER_HOLDER 32

/* What it takes to read a file's headers. */
struct header_format {
    int fd;
    uint64_t base; /* from which its addresses count */
    size_t address_bytes, length_bytes;
};

int header_format_read(hid_t file, struct header_format *format);

/* Holders that are only in memory, with the attributes of an object in a read-only file that has
 * the counting driver. A zeroed one has none. */
struct attribute_holders {
    size_t count;

    /* private */
    hid_t file, open;
    size_t open_number;
    uint64_t *addresses;
};

/* It makes none unless the object has such a header and many attributes. */
int attribute_holders_make(struct attribute_holders *holders, hid_t object);

/* On which the attribute opens that has this index in HDF5's native order: a holder, which is valid
 * until the next call, or else the object. Negative after a failure. */
hid_t attribute_holder(struct attribute_holders *holders, hid_t object, size_t index);

int attribute_holders_close(struct attribute_holders *holders);

/* In a closed file, makes the holders' lists go on from the owner's. That has one attribute, which
 * keeps the place for this, and is gone afterwards. */
int old_headers_join(const struct header_format *format, uint64_t owner, const uint64_t *holders,
                     size_t count);

#endif
