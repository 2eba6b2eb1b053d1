/* --file: where the bytes of users' files go, and the findings about that. The files are only read,
 * and of their data only variable-length values and a sample. */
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

/* With all that is under it. An object with several links counts where it is met first. */
struct audited_group {
    const char *file;
    const char *name;
    uint64_t bytes;        /* of data, indexes, headers and variable-length values */
    uint64_t stored_bytes; /* of data alone */
    uint64_t heap_bytes;   /* of those values, which join `bytes` last */
    uint64_t datasets;
};

/* What h5rewrite --auto would make of a file, by a sample of its values. */
struct shrunk_file {
    bool is_known;
    uint64_t sampled_bytes;
    double file_bytes, doubt_bytes, untried_bytes;
    double rewrite_s;
    double decode_s_before, decode_s_after; /* NaN if no filter changes */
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

    struct shrunk_file shrunk;

    bool is_being_written;  /* by a SWMR writer */
    const char *cache_note; /* which cache its chunks were judged by, if not HDF5's; or NULL */
};

/* Takes each result as it is found, since a file may have too many datasets to keep them all. What
 * it is given lasts only for the call. A file comes after its objects. */
struct audit_sink {
    void (*add_dataset)(void *context, const struct audited_dataset *audited);
    void (*add_unreadable)(void *context, const struct unreadable_object *object);
    void (*add_group)(void *context, const struct audited_group *group);
    void (*add_file)(void *context, const struct audited_file *file);
    void *context;
};

/* What all the files come to. A zeroed one is empty; its owner frees the findings. */
struct audit_summary {
    struct findings findings; /* largest saving first */
    uint64_t unreadable_objects;
    size_t failed_files;
};

struct audit_settings {
    const struct storage_profile *storage;
    uint64_t sample_bytes; /* of each file's values; 0 for none */
};

/* A single file that cannot be audited is a failure. One of several goes to the sink with its
 * error. */
int audit_files(const char *const *paths, size_t count, const struct audit_settings *settings,
                const struct audit_sink *sink, struct audit_summary *summary);

#endif
