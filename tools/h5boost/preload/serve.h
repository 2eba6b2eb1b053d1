/* The course of one read, from wrappers.c. Its stages, each of which uses only those below it:
 *
 *   gather    fills the buffer: fetches the chunks, reads ahead, verifies
 *   choice    whether the read can be served, and whether that pays
 *   history   what has been fetched of a dataset, and whether that still holds
 *   chunks    the cache of decoded chunks, and the threads that decode. No HDF5
 *   call      the read's arguments, and what HDF5 is asked on its behalf
 *   process   settings, counts and the one lock */
#ifndef H5BOOST_PRELOAD_SERVE_H
#define H5BOOST_PRELOAD_SERVE_H

#include "h5boost/preload/call/call.h"
#include "h5boost/shared.h"

/* REASON_NONE if the buffer is filled. Otherwise HDF5 is to do the whole read, and the program has
 * seen no error of ours. errno is kept. */
enum reason serve(const struct read *read);

/* After a refresh, which is a reopen under the same id. errno is kept. */
void serve_forget_ids(const struct hdf5_library *library);

#endif
