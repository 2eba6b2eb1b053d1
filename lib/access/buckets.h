/* All of a profiled run's elapsed time, in disjoint buckets. Every second is in exactly one, so
 * what different cures take from them adds up. */
#ifndef ACCESS_BUCKETS_H
#define ACCESS_BUCKETS_H

#include "access/interface.h"
#include "access/usage.h"

/* What a program asked of HDF5. The quick calls that lead up to one of these, such as those on
 * dataspaces, types and property lists, are part of it. */
enum bucket_operation {
    OPERATION_READ,      /* of a dataset's elements, with building the selection */
    OPERATION_WRITE,     /* likewise */
    OPERATION_RESIZE,    /* of a dataset */
    OPERATION_DATASET,   /* opening, creating and closing one; counts the first two */
    OPERATION_FLUSH,     /* of a dataset or a file */
    OPERATION_FILE,      /* opening, creating and closing one; counts the first two */
    OPERATION_OBJECT,    /* on groups and links; counts the opens and creations of groups */
    OPERATION_ATTRIBUTE, /* counts the opens and creations */
    OPERATION_SEARCH,    /* a call that goes through all of a group, an object or a file */
    OPERATION_OTHER,     /* what leads up to none of these, and HDF5's start and end */
    OPERATIONS,
};

/* Who has the time. */
enum cost_kind {
    COST_IO,      /* HDF5's file driver */
    COST_FILTERS, /* its filters */
    COST_LIBRARY, /* the rest of HDF5 */
    COST_WRAPPER, /* h5py, xarray, netCDF and their like, between HDF5's calls */
    COST_KINDS,
};

/* HDF5's slow paths, which set a read or write apart from the others of its line. */
enum { PATH_BY_ELEMENT = 1, PATH_CONVERTS = 2 };

#define NO_INDEX UINT32_MAX
#define NO_FUNCTION UINT16_MAX

/* The calls of one kind that one line makes on one dataset, or else on one file. */
struct bucket {
    uint32_t site, dataset, file; /* indexes in the profile, or NO_INDEX */
    enum bucket_operation operation;
    uint8_t paths;
    uint8_t interface, lowest; /* as in struct call_site: one line may use several */
    uint16_t function;         /* h5prof's number for it, in OPERATION_SEARCH and OPERATION_OTHER */

    uint64_t count;
    uint64_t requested_bytes;
    struct file_io io;
    uint64_t reread_bytes; /* of metadata that the process had read before */

    /* Of the elapsed time: a moment in which several threads or processes work is divided among
     * them. Work that takes one process a second takes `1 / processes` here. */
    double seconds[COST_KINDS];
    double processes; /* that worked side by side meanwhile; at least 1 */
};

static inline double bucket_hdf5_seconds(const struct bucket *bucket)
{
    return bucket->seconds[COST_IO] + bucket->seconds[COST_FILTERS] + bucket->seconds[COST_LIBRARY];
}

static inline double bucket_seconds(const struct bucket *bucket)
{
    return bucket_hdf5_seconds(bucket) + bucket->seconds[COST_WRAPPER];
}

/* Whose the time outside those buckets is. */
enum owner {
    OWNER_PROGRAM, /* the user's own code, at `site` if that is known */
    OWNER_PACKAGE, /* an installed package that is no wrapper of HDF5, such as scipy */
    OWNER_WRAPPER, /* a wrapper, at a line that makes no call of HDF5 */
    OWNER_START,   /* starting the program, with its imports, and ending it */
    OWNER_UNKNOWN, /* it could not be sampled */
};

struct outside_bucket {
    enum owner owner;
    uint32_t site;
    const char *package; /* or NULL */
    double seconds;      /* of the elapsed time */
};

#endif
