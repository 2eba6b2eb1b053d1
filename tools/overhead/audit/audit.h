/* --file: where the bytes of users' files go, and the findings about that. The files are only read,
 * and of their data only variable-length values. */
#ifndef OVERHEAD_AUDIT_H
#define OVERHEAD_AUDIT_H

#include "advice/wording/wording.h"

struct audited_dataset {
    const struct dataset *dataset;
    struct footprint footprint;
    uint64_t logical_bytes;
    uint64_t overhead_bytes;  /* the index, and the padding if no filter shrinks it */
    double compression_ratio; /* NaN where it cannot be told */
};

/* It is left out of its file's totals, and the audit goes on. */
struct unreadable_object {
    const char *file;
    const char *name;
    const char *error;
};

struct audited_file {
    const char *path;
    const char *error; /* why it could not be audited, and then nothing below counts; or NULL */

    uint64_t datasets;
    uint64_t unreadable_objects;
    uint64_t unfollowed_links;
    uint64_t unlinked_bytes; /* of data */
    struct file_footprint footprint;

    /* What a reader asks of storage: NaN if it cannot be listed. The time is for both, or NaN. */
    struct request_count opening, listing;
    double predicted_s;

    bool is_being_written;  /* by a SWMR writer */
    const char *cache_note; /* which cache its chunks were judged by, if not HDF5's; or NULL */
};

/* Takes each result as it is found, since a file may have too many datasets to keep them all. What
 * it is given lasts only for the call. A file comes after its objects. */
struct audit_sink {
    void (*add_dataset)(void *context, const struct audited_dataset *audited);
    void (*add_unreadable)(void *context, const struct unreadable_object *object);
    void (*add_file)(void *context, const struct audited_file *file);
    void *context;
};

/* What all the files come to. A zeroed one is empty; its owner frees the findings. */
struct audit_summary {
    struct findings findings; /* largest saving first */
    uint64_t unreadable_objects;
    size_t failed_files;
};

/* A single file that cannot be audited is a failure. One of several goes to the sink with its
 * error. */
int audit_files(const char *const *paths, size_t count, const struct storage_profile *storage,
                const struct audit_sink *sink, struct audit_summary *summary);

#endif
