/* One call of H5Dread, or of H5Dwrite: its arguments, and what HDF5 is asked on its behalf. None of
 * this may be called with the lock. */
#ifndef H5BOOST_PRELOAD_CALL_CALL_H
#define H5BOOST_PRELOAD_CALL_CALL_H

#include "chunkio/pieces.h"
#include "chunkio/stored.h"
#include "h5boost/shared.h"
#include "hdf5/driver_abi.h"
#include "preload/library.h"

/* Those that we stand in for, as in hdf5_library.replaced. */
enum function {

#define REPLACED(name) FUNCTION_##name,
#include "h5boost/preload/call/replaced.def"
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

static inline herr_t transfer_by_hdf5(enum function function, const struct read *read)
{
    herr_t (*own)(hid_t, hid_t, hid_t, hid_t, hid_t, void *) =
        (herr_t(*)(hid_t, hid_t, hid_t, hid_t, hid_t, void *))read->library->replaced[function];

    return own(read->id, read->memory_type, read->memory_space, read->file_space,
               read->transfer_list, read->buffer);
}

static inline herr_t read_by_hdf5(const struct read *read)
{
    return transfer_by_hdf5(FUNCTION_H5Dread, read);
}

static inline herr_t write_by_hdf5(const struct read *write)
{
    return transfer_by_hdf5(FUNCTION_H5Dwrite, write);
}

/* Has HDF5 read another box of that dataset, as it is stored, into the first corner of an array. */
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

/* Its space in memory, also where that is given as H5S_ALL or H5S_BLOCK, for the caller to close;
 * or a negative id. */
hid_t read_memory_space(const struct read *read);

/* Between the elements that a space selects in the read's buffer, and so many bytes in which they
 * are packed. No other byte of the buffer is touched. */
int read_pack(const struct read *read, hid_t space, uint8_t *packed, size_t bytes);
int read_unpack(const struct read *read, hid_t space, struct span packed);

/* Which elements a read wants. */

/* What a dataspace selects. */
struct selected {
    struct shape extent;
    struct selection selection;
    uint64_t *list; /* for the caller to free, even after a refusal */
};

enum reason selected_find(const struct hdf5_library *library, hid_t space,
                          struct selected *selected);

/* The same for a read's space in memory, which is not H5S_ALL, and is to have so many elements. */
enum reason selected_find_in_memory(const struct read *read, uint64_t elements,
                                    struct selected *memory);

/* Whether it is one stretch of its array. */
bool selected_is_one_run(const struct selected *selected);

struct placement {
    struct selected file;
    struct box bounds;
    struct pieces pieces;
    uint64_t bytes; /* in the dataset's type */
    uint64_t chunks;
};

/* placement_free is due even after a refusal. */
enum reason placement_find(const struct read *read, const struct grid *grid,
                           struct placement *placement);
void placement_free(struct placement *placement);

/* What they become. */

enum converter { CONVERTED_BY_NONE, CONVERTED_BY_US, CONVERTED_BY_HDF5 };

struct type_change {
    enum converter converter;
    size_t bytes;  /* of an element in memory */
    bool has_gaps; /* some of which are to stay as they are */
    struct conversion conversion;

    /* private */
    hid_t stored_type;
    struct converted_field *fields;
};

/* Asked each time, since a type can change under its id. This also shows that the dataset is still
 * open. type_change_free is due even after a refusal. */
enum reason type_change_find(const struct read *read, struct type_change *change);
void type_change_free(const struct read *read, struct type_change *change);

/* Where they go: straight into the program's buffer, or else by way of one of ours. */

struct destination {
    struct type_change change;

    /* private */
    uint8_t *staged;
    hid_t memory_space;
};

/* Aims the placement's pieces. destination_free is due even after a refusal. */
enum reason destination_find(const struct read *read, struct placement *placement,
                             struct destination *destination);

/* Whether elements that are not scattered stay as they were, and a hole's value is converted as
 * HDF5 would. */
static inline bool destination_takes_holes(const struct destination *destination, bool are_filled)
{
    if (are_filled)
        return !destination->change.has_gaps;
    return !destination->staged && destination->change.converter == CONVERTED_BY_NONE;
}

/* Once all pieces are scattered. */
int destination_deliver(const struct read *read, const struct placement *placement,
                        const struct destination *destination);
void destination_free(const struct read *read, struct destination *destination);

/* Keeps the errors of our own questions from the program's error handler. */

/* The handler that the thread had. */
struct quiet {
    unsigned is_version_2;
    abi_error_handler handler;
    void *data;
};

int quiet_begin(const struct hdf5_library *library, struct quiet *quiet);

/* Most of our failures are forgotten, and HDF5 then does the read. But it cannot do so once it has
 * lost a dirty chunk, or a driver such as Python's has raised an exception. Such errors are kept,
 * and become those of the program's read. */

/* Straight after a failure. call_failed does this. */
void quiet_weigh_failure(const char *what);

/* Until quiet_end: the file has such a driver. */
void quiet_mind_driver(void);

/* Straight after a failure: keeps its errors in any case, unless some are kept already. */
void quiet_keep_errors(void);

bool quiet_has_kept_errors(void);

/* The first leaves none kept, and gives their stack or 0. The second takes that or 0, and drops it
 * if some are kept already. */
hid_t quiet_take_errors(void);
void quiet_give_errors(hid_t errors);

/* It leaves the error stack empty, as a read that succeeds does. But if errors were kept, it hands
 * them to the program, and is true. */
bool quiet_end(const struct hdf5_library *library, const struct quiet *quiet);

/* Finding where a chunk is stored. The calls that tell walk the whole index, so HDF5 is made to
 * begin a direct read instead, whose request is noted and goes no further than H5FD_read. */

struct chunk_location {
    uint64_t offset, bytes; /* in the file */
    uint32_t skipped;
};

/* `room` is for that read, as for stored_read. False after a failure, or if HDF5 does not reach
 * H5FD_read through the loader; can_locate is then false too. */
bool locate_chunk(const struct read *read, const struct grid *grid, const uint64_t *at,
                  struct buffer room, struct chunk_location *location);
bool can_locate(const struct hdf5_library *library);

/* From H5FD_read: whether the request is such a one. */
bool locate_takes(const struct abi_driver_file *file, uint64_t address, size_t bytes,
                  const void *buffer);

/* Making HDF5 forget a chunk, which it has no call for. This may not have the lock, and is for a
 * file that has been found read-only. */

/* Takes one chunk out of the dataset's chunk cache, at the price of a fetch. */
void evict_chunk(const struct read *read, const struct grid *grid, uint64_t number);

#endif
