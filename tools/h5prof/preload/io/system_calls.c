/* The calls by which HDF5 and MPI-IO reach the kernel. requests.c says which of them count. */
#undef _FILE_OFFSET_BITS /* both spellings of each function are defined here */
#undef _FORTIFY_SOURCE
#include "gauge/gauge.h"
#include "h5prof/preload/io/internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

/* A row is X(name, addressing, direction, parameters, arguments). */
/* clang-format off */
#define BUFFER_CALLS(X, suffix, offset) \
    X(pread##suffix, POSITIONED, READING, (int fd, void *data, size_t bytes, offset at), \
      (fd, data, bytes, at)) \
    X(pwrite##suffix, POSITIONED, WRITING, (int fd, const void *data, size_t bytes, offset at), \
      (fd, data, bytes, at))

#define VECTOR_CALL(X, name, way, offset) \
    X(name, POSITIONED, way, (int fd, const struct iovec *parts, int count, offset at), \
      (fd, parts, count, at))

#define FLAGGED_VECTOR_CALL(X, name, way, offset) \
    X(name, POSITIONED, way, (int fd, const struct iovec *parts, int count, offset at, int flags), \
      (fd, parts, count, at, flags))

#define SYSTEM_CALLS(X) \
    X(read, PLAIN, READING, (int fd, void *data, size_t bytes), (fd, data, bytes)) \
    X(write, PLAIN, WRITING, (int fd, const void *data, size_t bytes), (fd, data, bytes)) \
    BUFFER_CALLS(X, , off_t) \
    BUFFER_CALLS(X, 64, off64_t) \
    VECTOR_CALL(X, preadv, READING, off_t) \
    VECTOR_CALL(X, pwritev, WRITING, off_t) \
    VECTOR_CALL(X, preadv64, READING, off64_t) \
    VECTOR_CALL(X, pwritev64, WRITING, off64_t) \
    FLAGGED_VECTOR_CALL(X, preadv2, READING, off_t) \
    FLAGGED_VECTOR_CALL(X, pwritev2, WRITING, off_t) \
    FLAGGED_VECTOR_CALL(X, preadv64v2, READING, off64_t) \
    FLAGGED_VECTOR_CALL(X, pwritev64v2, WRITING, off64_t)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define DECLARE_NEXT(name, addressing, way, parameters, passed)                                    \
    static ssize_t(*_Atomic next_##name) parameters;
#define FIND_NEXT(name, addressing, way, parameters, passed)                                       \
    next_##name = (ssize_t(*) parameters)dlsym(RTLD_NEXT, #name);

SYSTEM_CALLS(DECLARE_NEXT)

/* At load, since the first write may come from a signal handler, where dlsym is not safe. Only
 * another library's constructor can be earlier. */
__attribute__((constructor)) static void find_next_functions(void)
{
    int callers_errno = errno;

    SYSTEM_CALLS(FIND_NEXT)
    errno = callers_errno;
}

#define COUNTED(name, addressing, way, parameters, passed)                                         \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        if (!next_##name)                                                                          \
            find_next_functions();                                                                 \
        if (!requests_count_system_call(addressing, __builtin_return_address(0)))                  \
            return next_##name passed;                                                             \
                                                                                                   \
        uint64_t begun_ns = storage_clock_now_ns();                                                \
        ssize_t moved = next_##name passed;                                                        \
        if (moved > 0)                                                                             \
            requests_add_system_call(way, (uint64_t)moved, begun_ns);                              \
        return moved;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SYSTEM_CALLS(COUNTED)
