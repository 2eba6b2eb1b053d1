/* The version of the HDF5 that another program had. */
#ifndef HDF5_HDF5_VERSION_H
#define HDF5_HDF5_VERSION_H

#include "base/label.h"

#define UNKNOWN_MINOR_VERSION UINT16_MAX /* a trace of format 1 has only the major number */

struct hdf5_version {
    uint16_t major, minor, release;
};

/* Such as "1.14.6", or "1.x". */
static inline struct label label_hdf5_version(const struct hdf5_version *version)
{
    if (version->minor == UNKNOWN_MINOR_VERSION)
        return label_format("%d.x", version->major);
    return label_format("%d.%d.%d", version->major, version->minor, version->release);
}

#endif
