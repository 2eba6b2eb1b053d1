/* The files that HDF5 has open, by their numbers. All of it needs the ledger's lock. */
#ifndef H5PROF_PRELOAD_OPEN_FILES_H
#define H5PROF_PRELOAD_OPEN_FILES_H

#include "entries.h"
#include "preload/library.h"

/* What a file's flags and access list asked for. */
struct file_access {
    bool only_reads, has_live_readers;
    bool has_page_buffer;
    struct cache cache; /* all 0 if it is not known */
};

/* This one asks HDF5, and must not have the lock. */
struct file_access file_access_read(const struct hdf5_library *library, hid_t list);

struct open_file {
    bool watched; /* its driver's requests are seen, and its close */
    bool is_in_memory;
    bool has_default_driver;
    struct file_access access;
    uint64_t end_at_open; /* 0 unless it is watched */
    uint64_t dataset_ids; /* for handles.c */

    /* Found once, since the program may change its folder or rename the file. It is NULL until
     * then, and "" for what is no local file. */
    char *path;
    char *name; /* as the program gave it; NULL as long as the path is */

    struct entry_place record; /* of its ledger_file, for file_activity.c */
};

/* NULL if it is not open, as far as is known. */
struct open_file *open_files_find(const struct hdf5_library *library, uint64_t number);

/* Finds it or adds it; NULL without memory. `name` is as the program gave it, or NULL. */
struct open_file *open_files_add(const struct hdf5_library *library, uint64_t number,
                                 const char *name);

/* Gives whether datasets in it still had ids. */
bool open_files_remove(const struct hdf5_library *library, uint64_t number);

#endif
