/* What h5boost has told this process, and the limits that follow. Any thread may call these. */
#ifndef H5BOOST_PRELOAD_SETTINGS_H
#define H5BOOST_PRELOAD_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Every read that can be served then is, even where that gains nothing. */
bool settings_verify(void);

/* With the calling one. */
unsigned settings_threads(void);

/* The most that the cache may hold. */
uint64_t settings_memory_bytes(void);

/* Whether a cache should grow no more, so that other workers have memory left. It reads files, so
 * ask seldom. Never true under --memory. */
bool settings_memory_is_short(void);

/* In the child of a fork, which may be about to choose its own cores. */
void settings_forget_cores(void);

#endif
