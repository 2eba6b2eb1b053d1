/* h5prof's --cache, --slots and --w0, applied to every file, and to datasets that bring their own
 * cache. */
#ifndef H5PROF_PRELOAD_CACHE_OVERRIDE_H
#define H5PROF_PRELOAD_CACHE_OVERRIDE_H

#include "call.h"

/* Gives the call an access list that has those settings, if any were given. */
void cache_override_begin(struct call *call, hid_t *access_list);

/* After a call that has an override. */
void cache_override_end(const struct call *call, bool succeeded);

#endif
