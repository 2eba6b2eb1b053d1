/* The files that HDF5 has open, by their numbers. All of it needs the ledger's lock. */
#ifndef H5PROF_PRELOAD_OPEN_FILES_H
#define H5PROF_PRELOAD_OPEN_FILES_H

#include "preload/library.h"

struct open_file {
    bool watched; /* its driver's requests are seen, and its close */
    bool has_page_buffer;
    uint64_t end_at_open; /* 0 unless it is watched */
    uint64_t dataset_ids; /* for handles.c */

    /* Found once, since the program may change its folder or rename the file. It is NULL until
     * then, and "" for what is no local file. */
    char *path;
};

/* NULL if it is not open, as far as is known. */
struct open_file *open_files_find(const struct hdf5_library *library, uint64_t number);

/* Finds it or adds it; NULL without memory. `name` is as the program gave it, or NULL. */
struct open_file *open_files_add(const struct hdf5_library *library, uint64_t number,
                                 const char *name);

/* Gives whether datasets in it still had ids. */
bool open_files_remove(const struct hdf5_library *library, uint64_t number);

#endif
