/* Gives each large allocation huge pages, from the start of one, as iopipe's buffers have. fio's
 * own
 * --iomem_align only adds an offset, and a buffer that spans two huge pages is a fifth slower in
 * direct I/O. */
#include <malloc.h>
#include <sys/mman.h>

#define LARGE_BYTES (64 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *__libc_malloc(size_t bytes); /* NOLINT(*reserved-identifier,cert-dcl*) */

__attribute__((visibility("default"))) void *malloc(size_t bytes)
{
    if (bytes < LARGE_BYTES)
        return __libc_malloc(bytes);

    size_t whole_bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    void *memory = memalign(HUGE_PAGE_BYTES, whole_bytes);
    if (memory)
        (void)madvise(memory, whole_bytes, MADV_HUGEPAGE);
    return memory;
}
