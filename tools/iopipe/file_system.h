/* What the file system under --dir can do. */
#ifndef IOPIPE_FILE_SYSTEM_H
#define IOPIPE_FILE_SYSTEM_H

#include "base/messages.h"

/* Whether the path is on tmpfs or ramfs, which have no device. */
bool file_system_is_memory(const char *path);

void file_system_warn_if_memory(const char *dir, struct messages *messages);

/* Sets `obstacle` to why requests of this size to a file of this size cannot use O_DIRECT, or to
 * NULL. The text is in the current arena. */
int file_system_check_direct(const char *path, uint64_t request_bytes, uint64_t size_bytes,
                             const char **obstacle);

#endif
