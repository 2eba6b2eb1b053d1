/* The memory of JSON values. A report of many datasets has millions of small ones. Among malloc's
 * own they would scatter the blocks that HDF5 takes and gives back for each call, which slows an
 * audit by a sixth. So they come from slabs, and a freed one waits for another of its size. */
#include "report/document/document.h"

#include "base/memory.h"

#define FIRST_SLAB_BYTES (32 * KIB) /* which is all that a small report takes */
#define SLAB_BYTES (2 * MIB)

/* AddressSanitizer must see the bounds of each. */
#ifdef __SANITIZE_ADDRESS__
#define MOST_SLAB_WORDS 0
#else
#define MOST_SLAB_WORDS 64
#endif

/* The first word of a block has their number, or links it to the next free one. Jansson needs no
 * more than a word's alignment. */
union word {
    size_t words;
    union word *next;
};

static union word *free_blocks[MOST_SLAB_WORDS + 1];
static union word *slabs;
static size_t slab_bytes, words_left; /* of the latest */

static union word *from_slab(size_t words)
{
    if (words > words_left) {
        slab_bytes = slabs ? SLAB_BYTES : FIRST_SLAB_BYTES;
        union word *slab = memory_pages(slab_bytes);
        if (!slab)
            return NULL;

        slab->next = slabs;
        slabs = slab;
        words_left = slab_bytes / sizeof *slab - 1;
    }

    words_left -= words;
    return slabs + slab_bytes / sizeof *slabs - words_left - words;
}

static void *allocate(size_t bytes)
{
    size_t words = 1 + ceil_div(bytes, sizeof(union word));
    union word *block = words > MOST_SLAB_WORDS ? NULL : free_blocks[words];

    if (block)
        free_blocks[words] = block->next;
    else
        block =
            words > MOST_SLAB_WORDS ? memory_untouched(words * sizeof *block) : from_slab(words);
    if (!block)
        return NULL;

    block->words = words;
    return block + 1;
}

void json_memory_free(void *memory)
{
    union word *block = memory ? (union word *)memory - 1 : NULL;
    if (!block || block->words > MOST_SLAB_WORDS) {
        free(block);
        return;
    }

    union word **first = &free_blocks[block->words];
    block->next = *first;
    *first = block;
}

void report_start(void)
{
    json_set_alloc_funcs(allocate, json_memory_free);
}
