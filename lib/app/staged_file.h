/* A large output that appears whole or not at all. Where the file system allows, it has no name
 * until then, so that not even a SIGKILL leaves anything behind. */
#ifndef APP_STAGED_FILE_H
#define APP_STAGED_FILE_H

#include <stdbool.h>
#include <sys/types.h>

/* A zeroed one is not open. */
struct staged_file {
    int fd; /* to read and write */

    /* private */
    bool is_open;
    const char *path;
    const char *scratch;
};

/* `path` must outlive it, and `mode` goes through the umask. staged_file_discard is due even after
 * a failure. */
int staged_file_open(struct staged_file *file, const char *path, mode_t mode);

/* Has the system begin to store what was written, so that publishing waits less. */
void staged_file_start_storing(const struct staged_file *file);

/* Stores it, and gives it its name. */
int staged_file_publish(struct staged_file *file, bool replaces);

/* Accepts one that is published, or not open. */
void staged_file_discard(struct staged_file *file);

#endif
