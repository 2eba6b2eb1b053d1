/* The part of a file driver that reaches storage, as HDF5 1.10 to 2.x lay it out. A preloaded
 * library stands in for these callbacks. linked.c checks them against hdf5.h. */
#ifndef HDF5_DRIVER_ABI_H
#define HDF5_DRIVER_ABI_H

#include "hdf5/calls.h"

#include <stdbool.h>

enum {
    ABI_RAW_DATA = 3,       /* H5FD_MEM_DRAW. Every other kind of request is for metadata. */
    ABI_DRIVER_VERSION = 1, /* H5FD_CLASS_VERSION */
};

/* The start of H5FD_t. */
struct abi_driver_file {
    hid_t driver_id;
    const void *driver;
    unsigned long number; /* as H5Oget_info gives it too */
    unsigned access_flags;
    unsigned long features;
    uint64_t largest_address;
    uint64_t base; /* from which its addresses count */
};

typedef struct abi_driver_file *(*abi_open)(const char *name, unsigned flags, hid_t list,
                                            uint64_t largest_address);
typedef herr_t (*abi_settle)(struct abi_driver_file *file, hid_t list, bool closing);
typedef herr_t (*abi_close)(struct abi_driver_file *file);
typedef uint64_t (*abi_get_end)(const struct abi_driver_file *file, int kind);
typedef herr_t (*abi_transfer)(struct abi_driver_file *file, int kind, hid_t list, uint64_t address,
                               size_t bytes, void *buffer);
typedef herr_t (*abi_vector)(struct abi_driver_file *file, hid_t list, uint32_t count, int *kinds,
                             uint64_t *addresses, size_t *sizes, void **buffers);
typedef herr_t (*abi_selection)(struct abi_driver_file *file, int kind, hid_t list, size_t count,
                                hid_t *memory_spaces, hid_t *file_spaces, uint64_t *addresses,
                                size_t *element_sizes, void **buffers);

/* Each pair reads, then writes. */
enum direction { READING, WRITING, DIRECTIONS };

/* H5FD_class_t, from its name to `write`. */
struct abi_driver {
    const char *name;
    uint64_t largest_address;
    int close_degree;
    void *members_before_open[11];

    abi_open open;
    abi_close close;
    void *members_after_close[7];

    abi_get_end get_end;
    void (*get_handle)(void);
    abi_transfer transfer[DIRECTIONS];
};

/* What comes after the callbacks that move bytes. */
struct abi_driver_end {
    abi_settle flush, truncate;
};

/* H5FD_class_t before 1.14. */
struct abi_unversioned_driver {
    struct abi_driver common;
    struct abi_driver_end end;
};

/* The same from 1.14 on. A driver may leave these further callbacks NULL. */
struct abi_versioned_driver {
    unsigned version;
    int value;
    struct abi_driver common;

    abi_vector vector[DIRECTIONS];
    abi_selection selection[DIRECTIONS];
    struct abi_driver_end end;
};

#endif
