/* References of every kind, by what they point to. A reference in memory need not be aligned. */
#ifndef HDF5_REFERENCES_H
#define HDF5_REFERENCES_H

#include "hdf5/h5.h"

enum reference_kind {
    REFERENCE_TO_OBJECT,
    REFERENCE_TO_REGION,
    REFERENCE_OF_1_12, /* to an object, a region or an attribute, in any file */
};

enum reference_kind reference_kind_of(hid_t type);

enum referent_kind { REFERENT_NONE, REFERENT_LOST, REFERENT_IN_FILE, REFERENT_ELSEWHERE };

struct referent {
    enum referent_kind kind;
    uint64_t address;      /* of an object in the file, which may have been deleted since */
    hid_t region;          /* a dataspace for the caller to close, or 0 */
    const char *attribute; /* in the current arena, or NULL */
    const char *file;      /* likewise, of one that lies elsewhere */
};

/* What a reference to that address opens: a negative id if nothing, with no failure recorded. */
hid_t reference_open(hid_t file, uint64_t address);

/* Of two that lead elsewhere, whether they lead to the same thing: 1, 0 or -1. */
int references_lead_alike(const void *a, const void *b);

/* Of a reference that was read from that file. The first gives no region or attribute, and opens
 * nothing: to open the remains of an object can spoil what HDF5 has cached of a live one. */
int reference_locate(hid_t file, enum reference_kind kind, const void *reference,
                     struct referent *referent);
int reference_follow(hid_t file, enum reference_kind kind, const void *reference,
                     struct referent *referent);

/* Replaces it with one to something in that file, or with a null one. */
int reference_replace(hid_t file, enum reference_kind kind, void *reference,
                      const struct referent *referent);

/* Frees what HDF5 holds for it, and leaves it null. */
int reference_release(enum reference_kind kind, void *reference);

/* Whether two dataspaces have the same selection: 1, 0 or -1. */
int h5_same_selection(hid_t a, hid_t b);

/* The dataset of a region reference, which HDF5 tells only by opening it. This reads the heap of a
 * file that has our driver, and sets UNKNOWN if nothing is there. It keeps the last collection that
 * it read, so it is for one thread. */
int region_heap_address(hid_t file, const void *reference, uint64_t *address);

#endif
