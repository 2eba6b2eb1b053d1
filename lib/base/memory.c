#include "base/memory.h"

#include "base/error.h"
#include "base/numbers.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2 * MIB)
#define HUGE_PAGE_FROM_BYTES (64 * KIB) /* a buffer this large is given huge pages */
#define FIRST_CAPACITY 8
#define POPULATE_FOR_WRITING 23 /* MADV_POPULATE_WRITE, which older headers lack */

void *memory_new(size_t count, size_t size)
{
    /* For no bytes at all, calloc may give NULL. */
    void *memory = calloc(count ? count : 1, size ? size : 1);

    if (!memory)
        error_out_of_memory();
    return memory;
}

void *memory_pages(size_t bytes)
{
    /* A huge page is contiguous, so direct I/O pins and maps it as one piece. */
    size_t page = bytes >= HUGE_PAGE_FROM_BYTES ? HUGE_PAGE_BYTES : (size_t)getpagesize();
    size_t rounded = ceil_div(max_u64(bytes, 1), page) * page;

    void *memory = aligned_alloc(page, rounded);
    if (!memory) {
        error_out_of_memory();
        return NULL;
    }

    if (page == HUGE_PAGE_BYTES)
        (void)madvise(memory, rounded, MADV_HUGEPAGE); /* only a hint */
    return memset(memory, 0, rounded);
}

void *memory_untouched(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);

    if (!memory)
        error_out_of_memory();
    return memory;
}

void memory_populate(void *memory, size_t bytes)
{
    size_t page = (size_t)getpagesize();
    size_t skipped = (page - (uintptr_t)memory % page) % page;

    if (bytes >= skipped + page)
        (void)madvise((char *)memory + skipped, (bytes - skipped) / page * page,
                      POPULATE_FOR_WRITING); /* only a hint */
}

int memory_reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return 0;

    /* The caller's pointer may be of any type, so it is copied and not cast. */
    char *items;
    memcpy(&items, array, sizeof items);

    size_t larger = max_u64(needed, max_u64(2 * *capacity, FIRST_CAPACITY));
    items = reallocarray(items, larger, size);
    if (!items) {
        error_out_of_memory();
        return -1;
    }
    memset(items + *capacity * size, 0, (larger - *capacity) * size);

    memcpy(array, &items, sizeof items);
    *capacity = larger;
    return 0;
}
