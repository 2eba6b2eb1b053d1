/* One call of H5Dread: its arguments, and what HDF5 is asked on its behalf. Nothing here keeps any
 * state, and none of it may be called with the lock. */
#ifndef H5BOOST_PRELOAD_CALL_CALL_H
#define H5BOOST_PRELOAD_CALL_CALL_H

#include "chunkio/pieces.h"
#include "chunkio/stored.h"
#include "h5boost/shared.h"
#include "preload/library.h"

/* Those that we stand in for, as in hdf5_library.replaced. */
enum function {
    FUNCTION_READ,
    FUNCTION_REFRESH_DATASET,
    FUNCTION_REFRESH_OBJECT,
    FUNCTION_REFRESH_OBJECT_ASYNC,
    FUNCTION_SET_LINK_ACCESS,

#define UNSEEN(name, kind, id, parameters, arguments) FUNCTION_##name,
#include "h5boost/preload/call/unseen.def"
};

struct read {
    struct hdf5_library *library;
    hid_t id;
    hid_t memory_type;
    hid_t memory_space;
    hid_t file_space;
    hid_t transfer_list;
    void *buffer;
};

static inline herr_t read_by_hdf5(const struct read *read)
{
    herr_t (*own)(hid_t, hid_t, hid_t, hid_t, hid_t, void *) = (herr_t(*)(
        hid_t, hid_t, hid_t, hid_t, hid_t, void *))read->library->replaced[FUNCTION_READ];

    return own(read->id, read->memory_type, read->memory_space, read->file_space,
               read->transfer_list, read->buffer);
}

/* Has HDF5 read another box of that dataset, into the first corner of an array. */
int read_box_by_hdf5(const struct read *read, const struct box *box, const struct shape *array,
                     void *buffer);

/* Has HDF5 read so many elements of one chunk, for nothing but its cache's count of them. */
int read_elements_by_hdf5(const struct read *read, const struct grid *grid, uint64_t number,
                          uint64_t elements);

/* Of the box around a read's selection in the file. */
struct corners {
    hsize_t first[MAX_RANK], last[MAX_RANK];
};

/* False unless it has a selection. It fails no call, so the program's error handler may stay. */
bool read_corners(const struct read *read, struct corners *corners);

/* Visits each chunk that the read touches, whatever its selection; and in doubt some more. */
typedef void (*touched_visitor)(uint64_t number, bool is_only, void *context);
void read_each_chunk(const struct read *read, const struct grid *grid, touched_visitor visit,
                     void *context);

/* Which elements a read wants, and where in the program's buffer they go. */

struct placement {
    struct selection selection; /* in the dataset */
    struct box box;             /* the same */
    uint64_t bytes;
    uint8_t *first;         /* where the box's first element goes */
    struct strides strides; /* in the buffer, along the box's axes */
};

/* REASON_NONE if the read is of one box, into one box. */
enum reason placement_find(const struct read *read, const struct layout *layout,
                           struct placement *placement);

/* Keeps the errors of our own questions from the program's error handler. */

/* The handler that the thread had. */
struct quiet {
    unsigned is_version_2;
    abi_error_handler handler;
    void *data;
};

int quiet_begin(const struct hdf5_library *library, struct quiet *quiet);

/* It leaves the error stack empty, as a read that succeeds does. */
void quiet_end(const struct hdf5_library *library, const struct quiet *quiet);

/* Making HDF5 forget a chunk, which it has no call for. This may not have the lock, and is for a
 * file that has been found read-only. */

/* Takes one chunk out of the dataset's chunk cache, at the price of a fetch. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number);

#endif
