/* What this machine has, and whole transfers to and from its files. Text that is returned lives in
 * the current arena. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <stdint.h>
#include <sys/types.h>

/* The text after "key:" in a file such as /proc/cpuinfo, or NULL. An empty key gives the first
 * line. */
const char *system_field(const char *path, const char *key);

/* The type of the file system that holds `path`, as mount(8) names it, or NULL. */
const char *system_file_system(const char *path);

/* The folder that holds this executable, or NULL with the failure recorded. */
const char *system_own_folder(void);

/* The bytes that may still be written in `dir`; UINT64_MAX where its file system does not say. */
int system_free_disk(const char *dir, uint64_t *bytes);

/* Refuses, with both figures, a run that needs more space than `dir` has. */
int system_need_disk(const char *dir, uint64_t bytes);

/* pread, continued over short transfers and interrupts until the end of the file. Returns the bytes
 * read, or -1 with errno set and no failure recorded. */
ssize_t system_read(int fd, void *buffer, size_t bytes, uint64_t offset);

/* pwrite, continued likewise. Returns 0, or -1 with errno set and no failure recorded. */
int system_write(int fd, const void *buffer, size_t bytes, uint64_t offset);

#endif
