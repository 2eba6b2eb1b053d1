/* Allocation that records its failure. The caller frees the result with free(). */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdlib.h>

/* Zeroed room for `count` items, or NULL. */
void *memory_new(size_t count, size_t size);
/* A page-aligned I/O buffer with every page touched, or NULL. On some CPUs the kernel copies ten
 * times slower into a buffer that starts just past a page boundary, as malloc's do. */
void *memory_pages(size_t bytes);
/* Makes the array that `array` points to hold `needed` items; new ones are zeroed. */
int memory_reserve(void *array, size_t *capacity, size_t needed, size_t size);

#endif
