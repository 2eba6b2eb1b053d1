/* The course of one read, from wrappers/. Its stages, each of which uses only those below it:
 *
 *   virtual   splits a virtual dataset's read into those of its sources
 *   gather    fills the buffer: fetches the chunks, reads ahead, verifies
 *   choice    whether the read can be served, and whether that pays
 *   history   what has been fetched or written of a dataset, and whether that still holds
 *   aids      quicker filters and larger metadata caches, for what HDF5 does itself
 *   chunks    the cache of decoded chunks, and the threads that request and decode. No HDF5
 *   call      the read's arguments, and what HDF5 is asked on its behalf
 *   process   settings, counts and the one lock */
#ifndef H5BOOST_PRELOAD_SERVE_H
#define H5BOOST_PRELOAD_SERVE_H

#include "h5boost/preload/call/call.h"
#include "h5boost/shared.h"

/* All of these keep errno. */

/* Whether its binary interface is one that we know. If not, nothing else is asked of it. It may
 * erase the library's errors. */
bool serve_knows(struct hdf5_library *library);

/* The same with no call to HDF5, and false if that has never been asked. */
bool serve_has_known(const struct hdf5_library *library);

/* Before the lock is first taken. */
void serve_watch_forks(void);

struct outcome {
    enum reason reason;

    /* If not, HDF5 is to do the whole read, and the program has seen no error of ours. */
    bool is_done;

    /* It is one of a long run that HDF5 does, of which the next few need not even be seen. */
    bool may_go_unseen;
};

struct outcome serve(const struct read *read);

/* Around a refresh, which is a reopen under the same id. */
void serve_before_refresh(const struct hdf5_library *library);
void serve_after_refresh(const struct hdf5_library *library);

/* Around any call that may close an id. The second is for one that succeeds. */
void serve_before_close(struct hdf5_library *library, hid_t id);
void serve_after_close(const struct hdf5_library *library, hid_t id);

#endif
