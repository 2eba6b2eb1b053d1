#include "model/index_blocks.h"

#include "base/error.h"
#include "base/map.h"
#include "space/pages.h"

#include <math.h>

#define HEADER_BYTES 512 /* HDF5 reads no less of one */

/* Version 1 B-tree. The rightmost node keeps nine tenths of its entries when it splits. */
#define BTREE1_ENTRIES 64
#define BTREE1_KEPT_ENTRIES 57
#define BTREE1_ENTRY_BYTES 24
#define BTREE1_AXIS_BYTES 8

#define BTREE2_NODE_BYTES 2048
#define BTREE2_POINTER_BYTES 10

#define ARRAY_PAGE_ENTRIES 1024

/* Extensible array. After those in the index block, each level has twice the entries of the last,
 * by doubling its blocks' size and their number in turn. The first levels have no super block. */
#define INDEX_BLOCK_ENTRIES 4
#define FIRST_LEVEL_ENTRIES 16
#define DIRECT_LEVELS 4

#define MAX_DEPTH 16

/* A block is known by its depth and its number at that depth. */
struct tally {
    struct map seen[MAX_DEPTH];
    struct request_count read;
};

static void read_block(struct tally *tally, unsigned depth, uint64_t number, double bytes)
{
    if (set_add(&tally->seen[depth], number) <= 0)
        return;

    tally->read.requests++;
    tally->read.bytes += bytes;
}

struct tree {
    uint64_t root_entries; /* at most */
    uint64_t leaf_entries, inner_entries;
    double node_bytes;
};

static struct tree tree_of(const struct dataset *dataset)
{
    if (dataset->index != INDEX_BTREE2)
        return (struct tree){
            .root_entries = BTREE1_ENTRIES,
            .leaf_entries = BTREE1_KEPT_ENTRIES,
            .inner_entries = BTREE1_KEPT_ENTRIES,
            .node_bytes = BTREE1_ENTRIES *
                          (BTREE1_ENTRY_BYTES + BTREE1_AXIS_BYTES * dataset->layout.shape.rank),
        };

    double entry_bytes = newest_index_entry_bytes(dataset);
    uint64_t leaf_entries = max_u64(2, (uint64_t)(BTREE2_NODE_BYTES / entry_bytes));
    return (struct tree){
        .root_entries = leaf_entries,
        .leaf_entries = leaf_entries,
        .inner_entries =
            max_u64(2, (uint64_t)(BTREE2_NODE_BYTES / (entry_bytes + BTREE2_POINTER_BYTES))),
        .node_bytes = BTREE2_NODE_BYTES,
    };
}

static void look_up_in_tree(struct tally *tally, const struct tree *tree, uint64_t chunks,
                            uint64_t number)
{
    uint64_t entries = tree->leaf_entries;
    unsigned depth = 1;

    for (; chunks > tree->root_entries && depth + 1 < MAX_DEPTH; depth++) {
        number /= entries;
        chunks = ceil_div(chunks, entries);
        read_block(tally, depth, number, tree->node_bytes);
        entries = tree->inner_entries;
    }
    read_block(tally, depth, 0, tree->node_bytes);
}

static void look_up_in_fixed_array(struct tally *tally, double entry_bytes, uint64_t chunks,
                                   uint64_t number)
{
    if (chunks <= ARRAY_PAGE_ENTRIES) {
        read_block(tally, 1, 0, (double)chunks * entry_bytes);
        return;
    }

    read_block(tally, 1, 0, HEADER_BYTES);
    read_block(tally, 2, number / ARRAY_PAGE_ENTRIES, ARRAY_PAGE_ENTRIES * entry_bytes);
}

static void look_up_in_extensible_array(struct tally *tally, double entry_bytes, uint64_t number)
{
    read_block(tally, 1, 0, HEADER_BYTES);
    if (number < INDEX_BLOCK_ENTRIES)
        return;

    /* Counted so, each level starts at a power of two, and each block at a multiple of its size. */
    uint64_t place = number - INDEX_BLOCK_ENTRIES + FIRST_LEVEL_ENTRIES;
    unsigned level = ceil_log2(place / FIRST_LEVEL_ENTRIES + 1) - 1;
    uint64_t entries =
        min_u64(ARRAY_PAGE_ENTRIES, (uint64_t)FIRST_LEVEL_ENTRIES << (level + 1) / 2);

    if (level >= DIRECT_LEVELS)
        read_block(tally, 2, level, HEADER_BYTES);
    read_block(tally, 3, place / entries * entries / FIRST_LEVEL_ENTRIES,
               (double)entries * entry_bytes);
}

static bool has_no_blocks(const struct dataset *dataset)
{
    return dataset->index == INDEX_SINGLE || dataset->index == INDEX_IMPLICIT;
}

int index_blocks_read(const struct dataset *dataset, struct chunk_list chunks,
                      struct request_count *read)
{
    struct tally tally = {0};
    struct tree tree = tree_of(dataset);
    uint64_t all = layout_chunks(&dataset->layout);
    double entry_bytes = newest_index_entry_bytes(dataset);

    for (size_t i = 0; i < chunks.count && !has_no_blocks(dataset); i++) {
        if (dataset->index > INDEX_BTREE1)
            read_block(&tally, 0, 0, HEADER_BYTES);

        if (dataset->index == INDEX_FIXED_ARRAY)
            look_up_in_fixed_array(&tally, entry_bytes, all, chunks.numbers[i]);
        else if (dataset->index == INDEX_EXTENSIBLE_ARRAY)
            look_up_in_extensible_array(&tally, entry_bytes, chunks.numbers[i]);
        else
            look_up_in_tree(&tally, &tree, all, chunks.numbers[i]);
    }

    for (size_t i = 0; i < MAX_DEPTH; i++)
        map_free(&tally.seen[i]);
    *read = tally.read;
    return error_status() ? -1 : 0;
}

double index_blocks_in_all(const struct dataset *dataset)
{
    double chunks = (double)layout_chunks(&dataset->layout);
    struct tree tree = tree_of(dataset);

    if (has_no_blocks(dataset))
        return 0;
    if (dataset->index == INDEX_FIXED_ARRAY)
        return 2 + floor(chunks / ARRAY_PAGE_ENTRIES);
    if (dataset->index == INDEX_EXTENSIBLE_ARRAY)
        return 2 + fmax(sqrt(chunks) / 2, chunks / ARRAY_PAGE_ENTRIES);

    double leaves = floor(chunks / (double)tree.leaf_entries);
    return 1 + leaves + floor(leaves / (double)tree.inner_entries);
}
