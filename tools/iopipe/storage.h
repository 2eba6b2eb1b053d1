/* What the kernel does with our files: the page cache, the device, and O_DIRECT. */
#ifndef IOPIPE_STORAGE_H
#define IOPIPE_STORAGE_H

#include "report/report.h"

bool storage_is_memory(const char *dir);
/* Warns if the directory is no storage at all. */
void storage_warn(const char *dir, json_t *report);
/* Why requests of this size to a file of this size cannot use O_DIRECT, or NULL. */
const char *storage_direct_obstacle(const char *path, uint64_t request_bytes, uint64_t size_bytes);

/* Writes the file's dirty pages out. */
int storage_sync(const char *path);
/* Drops the file from the page cache, and says how much of it stayed. */
int storage_evict(const char *path, uint64_t *resident_bytes);
/* Reads the file back into the page cache. */
int storage_warm(const char *path);
/* The bytes that this process has fetched from devices so far; false where the kernel does not
 * count them. */
bool storage_bytes_fetched(uint64_t *bytes);

#endif
