/* The course of one read: whether to serve it, and then doing so. */
#ifndef H5BOOST_PRELOAD_SERVE_H
#define H5BOOST_PRELOAD_SERVE_H

#include "../tally.h"
#include "read.h"

/* REASON_NONE if the buffer is filled. Otherwise HDF5 is to do the whole read, and the program has
 * seen no error of ours. errno is kept. */
enum reason serve(const struct read *read);

#endif
