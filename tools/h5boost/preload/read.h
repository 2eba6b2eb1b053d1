/* One call of H5Dread. */
#ifndef H5BOOST_PRELOAD_READ_H
#define H5BOOST_PRELOAD_READ_H

#include "codec/grid.h"
#include "preload/library.h"

/* Those that we stand in for, as in hdf5_library.replaced. */
enum function {
    FUNCTION_READ,
    FUNCTION_REFRESH_DATASET,
    FUNCTION_REFRESH_OBJECT,
    FUNCTION_REFRESH_OBJECT_ASYNC,
    FUNCTION_SET_LINK_ACCESS,

#define UNSEEN(name, kind, id, parameters, arguments) FUNCTION_##name,
#include "unseen.def"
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

/* No filter of ours makes more of a chunk than this. A larger size is damage. */
static inline uint64_t most_stored_bytes(const struct grid *grid)
{
    return 2 * grid->chunk_bytes + 64 * KIB;
}

/* H5Dread_chunk. Only from 2.0 on does HDF5 heed how many `bytes` there is room for. */
int read_stored_chunk(const struct read *read, const hsize_t *start, uint32_t *skipped, void *into,
                      size_t *bytes);

/* Of the box around a read's selection in the file. */
struct corners {
    hsize_t first[MAX_RANK], last[MAX_RANK];
};

/* False unless it has a selection. It fails no call, so the program's error handler may stay. */
bool read_corners(const struct read *read, struct corners *corners);

/* Visits each chunk that the read touches, whatever its selection; and in doubt some more. */
typedef void (*chunk_visitor)(uint64_t number, bool is_only, void *context);
void read_each_chunk(const struct read *read, const struct grid *grid, chunk_visitor visit,
                     void *context);

#endif
