/* The bytes that a dataset takes in its file, and where all of a file's bytes go. */
#ifndef SPACE_FOOTPRINT_H
#define SPACE_FOOTPRINT_H

#include "dataset/dataset.h"
#include "hdf5/calls.h"

/* Variable-length values, which lie in the file's heap. A zeroed one has none. */
struct heap_footprint {
    uint64_t bytes; /* that they take there */
    uint64_t items, value_bytes, longest_bytes;

    bool is_sampled;
    uint64_t doubt_bytes; /* by which the sample may have fallen short */
    bool is_unknown;      /* some could not be read */
};

struct footprint {
    struct heap_footprint heap;
    uint64_t stored_bytes; /* of raw data */
    uint64_t chunks;       /* that are in the file */
    uint64_t index_bytes;
    uint64_t padding_bytes; /* of those chunks, beyond the edges and before filtering; or UNKNOWN */
};

/* What the bytes may be that no object accounts for, apart from the padding of chunks. */
enum remainder {
    REMAINDER_FREE,            /* free or lost space alone */
    REMAINDER_PAGED,           /* that, and the padding of the file's pages */
    REMAINDER_VARIABLE_LENGTH, /* the heap of variable-length data is among them */
    REMAINDER_UNREADABLE,      /* so are objects that could not be read */
};

struct file_footprint {
    uint64_t file_bytes; /* the sum of the rest */
    uint64_t data_bytes, index_bytes, metadata_bytes, user_block_bytes, remainder_bytes;
    enum remainder remainder;
    uint64_t most_page_padding_bytes; /* a generous estimate; 0 unless the file is paged */

    /* Parts of the remainder. */
    uint64_t padding_bytes; /* of unfiltered chunks, beyond their datasets' edges */
    struct heap_footprint heap;
};

/* The bytes of the remainder that hold nothing, or UNKNOWN. */
static inline uint64_t file_footprint_free_bytes(const struct file_footprint *file)
{
    if (file->heap.is_unknown || file->remainder == REMAINDER_UNREADABLE)
        return UNKNOWN;
    return file->remainder_bytes - file->padding_bytes - file->heap.bytes;
}

/* Those of them that a copy is sure to save; 0 where that is not known. It keeps the file's pages,
 * and so their padding. */
static inline uint64_t file_footprint_lost_bytes(const struct file_footprint *file)
{
    uint64_t free_bytes = file_footprint_free_bytes(file);
    uint64_t doubtful_bytes = file->most_page_padding_bytes + file->heap.doubt_bytes;

    return free_bytes == UNKNOWN ? 0 : free_bytes - min_u64(free_bytes, doubtful_bytes);
}

/* Of a file's objects in the format before HDF5 1.8: the one with most attributes, and the group
 * with most links. A zeroed one has neither. */
struct large_object {
    const char *name;
    uint64_t count;
    uint64_t bytes; /* of the links' names */
};

struct largest_objects {
    struct large_object attributes, links;
};

/* Sets the stored bytes and the chunks of an open dataset, and zeroes the rest. */
int footprint_measure(hid_t id, const struct dataset *dataset, struct footprint *footprint);

/* Then sets the padding: UNKNOWN if it cannot be counted in reasonable time. The dataset must have
 * been inspected with INSPECT_INDEX. */
int footprint_count_padding(hid_t id, const struct dataset *dataset, struct footprint *footprint);

/* Of the version 1 B-tree that indexes a dataset of that rank: a child with its key, and a node. */
#define BTREE1_NODE_ENTRIES 64 /* by default */
uint64_t btree1_entry_bytes(unsigned rank);
uint64_t btree1_node_bytes(unsigned rank);

/* About what the index of so many chunks takes if they are written in order: that B-tree, or the
 * index that the format of 1.10 gives the dataset. */
double chunk_index_bytes(const struct dataset *dataset, bool is_newest, uint64_t chunks);

/* In a paged file nothing small crosses the edge of a page, and anything large starts a new one.
 * These give the most padding that this is likely to cause, for a dataset and for so much metadata.
 */
uint64_t page_padding_of_data(uint64_t page_bytes, const struct dataset *dataset,
                              const struct footprint *footprint);
uint64_t page_padding_of_metadata(uint64_t page_bytes, uint64_t metadata_bytes);

/* The likeliest, for data of so many bytes and chunks. A file with no pages has none. */
double page_padding_expected(uint64_t page_bytes, const struct dataset *dataset,
                             double stored_bytes, uint64_t chunks);

struct object_size;

/* Takes in one open object of that size. Names go into the arena. */
int largest_objects_add(struct largest_objects *largest, const char *name, hid_t object,
                        const struct object_size *size, struct arena *arena);

/* Takes in a file's objects, the shallowest first, for so long at most. */
int largest_objects_find(struct largest_objects *largest, hid_t file, uint64_t most_ns,
                         struct arena *arena);

#endif
