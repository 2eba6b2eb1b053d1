/* When a program's own cast gives the values that HDF5's conversion does. */
#ifndef ADVICE_CASTS_H
#define ADVICE_CASTS_H

#include "dataset/datatype.h"

enum cast_kind {
    CAST_DIFFERS, /* or may; HDF5's versions do not even agree with each other on some */
    CAST_SAME,
    CAST_AFTER_CLIPPING, /* to the limits, and with 0 for NaN */
};

struct cast {
    enum cast_kind kind;
    int64_t least;
    uint64_t most;
};

/* Anything but two numbers differs. */
struct cast cast_between(const struct datatype *from, const struct datatype *to);

/* Whether both are numbers, and each value of the first comes back unchanged from the second. */
bool cast_is_lossless(const struct datatype *from, const struct datatype *to);

#endif
