/* The calls by which HDF5 reaches the kernel, counted on their way through. */
#undef _FILE_OFFSET_BITS /* both spellings of each function are defined here */
#undef _FORTIFY_SOURCE
#include "call.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

static bool may_be_raw(const struct call *call, bool writing)
{
    if (!call)
        return writing; /* at exit, or in a function that is not profiled */
    if (call->role == ROLE_READ || call->role == ROLE_WRITE || call->role == ROLE_CHUNK ||
        call->role == ROLE_COPY)
        return true;
    if (call->role == ROLE_EXTEND)
        return call->function != F_H5Drefresh;
    return writing && !call->past_raw &&
           (call->role == ROLE_CREATE || call->role == ROLE_CLOSE || call->role == ROLE_FLUSH);
}

static void count(struct call *call, bool writing, const void *start, size_t first_bytes,
                  ssize_t moved, uint64_t begun_ns)
{
    static PER_THREAD bool exit_past_raw;
    int cause = errno;
    uint64_t bytes = (uint64_t)moved;
    bool raw = may_be_raw(call, writing) && !sniff_metadata(start, min_u64(bytes, first_bytes));
    /* Outside a call, the few kinds of metadata that have no mark follow others that have. */
    if (!call && writing) {
        raw = raw && !(exit_past_raw && bytes < 4 * KIB);
        exit_past_raw = !raw;
    }
    struct file_io io = !raw      ? (struct file_io){.metadata_read_bytes = writing ? 0 : bytes,
                                                     .metadata_written_bytes = writing ? bytes : 0,
                                                     .metadata_calls = 1}
                        : writing ? (struct file_io){.written_bytes = bytes, .write_calls = 1}
                                  : (struct file_io){.read_bytes = bytes, .read_calls = 1};
    bool unowned =
        raw && writing &&
        (!call || (!call->dataset && (call->role == ROLE_FLUSH || call->role == ROLE_CLOSE)));
    if (call) {
        file_io_add(&call->io, &io);
        call->io_ns += gauge_toc(begun_ns);
        call->past_raw |=
            !raw && writing && call->role != ROLE_CREATE && call->function != F_H5close;
    }
    struct ledger *ledger = unowned || !call ? recorder_lock() : NULL;
    if (ledger) {
        if (unowned)
            datasets_credit_write(call ? call->file : 0, bytes);
        if (!call)
            file_io_add(&ledger->io, &io);
        recorder_unlock();
    }
    errno = cause;
}

/* Positioned I/O inside a call is HDF5's, or MPI's on its behalf. Plain read and write may be
 * anyone's, so they count only when HDF5's own code makes them. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define COUNTED(name, positioned, writing, parameters, passed, start, first_bytes)                 \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        static ssize_t(*_Atomic next) parameters;                                                  \
        if (!next)                                                                                 \
            next = (ssize_t(*) parameters)dlsym(RTLD_NEXT, #name);                                 \
        struct call *call = call_current();                                                        \
        if (!((call && (positioned)) || library_has_code(__builtin_return_address(0))))            \
            return next passed;                                                                    \
        uint64_t begun_ns = gauge_tic();                                                           \
        ssize_t moved = next passed;                                                               \
        if (moved > 0)                                                                             \
            count(call, writing, start, first_bytes, moved, begun_ns);                             \
        return moved;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

COUNTED(read, false, false, (int fd, void *data, size_t bytes), (fd, data, bytes), data, bytes)
COUNTED(write, false, true, (int fd, const void *data, size_t bytes), (fd, data, bytes), data,
        bytes)
COUNTED(pread, true, false, (int fd, void *data, size_t bytes, off_t at), (fd, data, bytes, at),
        data, bytes)
COUNTED(pread64, true, false, (int fd, void *data, size_t bytes, off64_t at), (fd, data, bytes, at),
        data, bytes)
COUNTED(pwrite, true, true, (int fd, const void *data, size_t bytes, off_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(pwrite64, true, true, (int fd, const void *data, size_t bytes, off64_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(preadv, true, false, (int fd, const struct iovec *parts, int n, off_t at),
        (fd, parts, n, at), parts->iov_base, parts->iov_len)
COUNTED(pwritev, true, true, (int fd, const struct iovec *parts, int n, off_t at),
        (fd, parts, n, at), parts->iov_base, parts->iov_len)
