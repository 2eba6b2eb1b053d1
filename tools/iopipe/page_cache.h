/* Moves a file into and out of the kernel's page cache, and tells whether reads got past it. */
#ifndef IOPIPE_PAGE_CACHE_H
#define IOPIPE_PAGE_CACHE_H

#include <stdbool.h>
#include <stdint.h>

/* Writes the file's dirty pages out. */
int page_cache_sync(const char *path);

/* Makes the changes to a folder's entries durable. */
int page_cache_sync_folder(const char *path);

/* Drops the file from the page cache, and says how much of it stayed. */
int page_cache_evict(const char *path, uint64_t *resident_bytes);

/* Whether that figure is true. Of a file that one may not write, Linux says that all stayed. */
bool page_cache_can_be_seen(const char *path);

/* Reads the file back into the page cache. */
int page_cache_load(const char *path);

/* The bytes that this process has fetched from devices so far; UNKNOWN where the kernel does not
 * count them. */
uint64_t page_cache_fetched_bytes(void);

#endif
