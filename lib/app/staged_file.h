/* An output that appears whole or not at all, and lasts through a crash once it has appeared.
 *
 * Where the file system allows, it has no name until then, so that not even a SIGKILL leaves
 * anything behind. Elsewhere, as on NFS, it has a hidden name that follows from its own, and is
 * locked while it is written. So the next run for that output finds what a killed one has left. */
#ifndef APP_STAGED_FILE_H
#define APP_STAGED_FILE_H

#include <stdbool.h>

/* A zeroed one is not open. */
struct staged_file {
    int fd; /* to read and write */
    bool is_open;

    /* private */
    const char *path;
    const char *scratch;
    int storing_cause; /* of a failure to store it meanwhile, or 0 */
};

/* `path` must outlive it. A private one is its owner's alone, until permissions_give; any other is
 * like a new file in that folder. staged_file_discard is due even after a failure. */
int staged_file_open(struct staged_file *file, const char *path, bool is_private);

/* One by which it can be opened meanwhile, in the current arena. */
const char *staged_file_present_path(const struct staged_file *file);

/* Has the system begin to store what was written, so that staged_file_store waits less. */
void staged_file_start_storing(const struct staged_file *file);

/* The same for a file that is complete, down to the device's own cache. It must not move meanwhile.
 */
void staged_file_store_meanwhile(struct staged_file *file);

int staged_file_store(struct staged_file *file);

/* Gives a stored file its name. It never replaces one that is being written. */
int staged_file_publish(struct staged_file *file, bool replaces);

/* Accepts one that is published, or not open. */
void staged_file_discard(struct staged_file *file);

/* Makes the names in a folder last through a crash. Sets errno, and records no failure. */
int folder_store(const char *folder);

#endif
