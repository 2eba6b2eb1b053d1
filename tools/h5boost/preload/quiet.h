/* Keeps the errors of our own questions from the program's error handler. */
#ifndef H5BOOST_PRELOAD_QUIET_H
#define H5BOOST_PRELOAD_QUIET_H

#include "preload/library.h"

/* The handler that the thread had. */
struct quiet {
    unsigned is_version_2;
    abi_error_handler handler;
    void *data;
};

int quiet_begin(const struct hdf5_library *library, struct quiet *quiet);

/* It leaves the error stack empty, as a read that succeeds does. */
void quiet_end(const struct hdf5_library *library, const struct quiet *quiet);

#endif
