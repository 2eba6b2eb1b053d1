/* Allocation that records its failure. The caller frees the result with free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdlib.h>

/* Zeroed room for `count` items, or NULL. */
void *memory_new(size_t count, size_t size);

/* A page-aligned I/O buffer with every page touched, or NULL. On some CPUs the kernel copies ten
 * times slower into a buffer that starts just past a page boundary, as malloc's do. */
void *memory_pages(size_t bytes);

/* Room that is neither cleared nor touched, or NULL. It does not ask for huge pages, which a
 * virtual machine may have to fetch from its host, at three times the cost. */
void *memory_untouched(size_t bytes);

/* Has the kernel supply such pages in one go, which is quicker than a fault for each. */
void memory_populate(void *memory, size_t bytes);

/* Makes an array hold `needed` items; new ones are zeroed. `array` is the address of the pointer to
 * it, which may move. After a failure the array is as it was. */
int memory_reserve(void *array, size_t *capacity, size_t needed, size_t size);

/* Puts an item at the end of such an array. Gives 0 or -1. */
#define ARRAY_APPEND(array, count, capacity, ...)                                                  \
    (memory_reserve(&(array), &(capacity), (count) + 1, sizeof *(array))                           \
         ? -1                                                                                      \
         : ((array)[(count)++] = (__VA_ARGS__), 0))

#endif
