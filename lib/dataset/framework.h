/* The libraries that keep their own kind of data in HDF5 files, and what advice must know of them.
 */
#ifndef DATASET_FRAMEWORK_H
#define DATASET_FRAMEWORK_H

#include "hdf5/chunk_cache.h"

/* The one that wrote a file, and that its readers most likely use too. */
enum framework {
    FRAMEWORK_NONE,
    FRAMEWORK_NETCDF,
    FRAMEWORK_PYTABLES,
    FRAMEWORK_PANDAS, /* which uses PyTables */
};

static inline bool framework_uses_pytables(enum framework framework)
{
    return framework == FRAMEWORK_PYTABLES || framework == FRAMEWORK_PANDAS;
}

/* A version of the netCDF library as one number, which is larger for a later one. */
#define NETCDF_VERSION_BASE 1000U
#define NETCDF_VERSION(major, minor, patch)                                                        \
    (((major)*NETCDF_VERSION_BASE + (minor)) * NETCDF_VERSION_BASE + (patch))

/* The chunk cache that a dataset's readers get unless they ask for another. */
struct default_cache {
    struct cache usual; /* which the dataset is judged by */
    struct cache
        most; /* the most that a reader's version gives: advice to have less would do harm */
    const char *owner; /* such as "netCDF's" */
    const char *note;  /* a sentence that says so, or NULL for HDF5's own */
};

struct dataset;

struct default_cache framework_default_cache(const struct dataset *dataset,
                                             const struct cache *hdf5s);

/* The most bytes and slots that any version of netCDF gives. */
struct cache netcdf_largest_cache(void);

/* Whether a dataset is one of the arrays that PyTables makes to index a table. Its queries depend
 * on their chunk shapes, and its users never open them. Either text may be NULL. */
bool is_pytables_index(const char *file, const char *name);

/* Where the index of a table would be, in the current arena; NULL for a name that is no path. */
const char *pytables_index_group(const char *table_name);

/* The name of the table that such an array is for, in the current arena; or NULL. */
const char *pytables_indexed_table(const char *name);

#endif
