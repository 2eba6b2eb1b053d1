/* The calls by which HDF5 reaches the kernel, counted on their way through. */
#undef _FILE_OFFSET_BITS /* both spellings of each function are defined here */
#undef _FORTIFY_SOURCE
#include "call.h"
#include "dirty_datasets.h"
#include "metadata.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

/* Metadata that has no signature is smaller than this. */
#define SMALL_METADATA_BYTES (4 * KIB)

enum direction { READING, WRITING };

/* What one system call moved. */
struct block {
    enum direction direction;
    uint64_t bytes;
    const void *start;
    size_t start_bytes; /* the room at `start`, which is only the first buffer of a vector */
};

static bool looks_like_metadata(const struct block *block)
{
    return is_metadata(block->start, min_u64(block->bytes, block->start_bytes));
}

static void add_block(struct file_io *io, const struct block *block, bool raw)
{
    if (raw && block->direction == WRITING) {
        io->written_bytes += block->bytes;
        io->write_calls++;
    } else if (raw) {
        io->read_bytes += block->bytes;
        io->read_calls++;
    } else if (block->direction == WRITING) {
        io->metadata_written_bytes += block->bytes;
        io->metadata_calls++;
    } else {
        io->metadata_read_bytes += block->bytes;
        io->metadata_calls++;
    }
}

/* The few kinds of metadata that have no signature follow others that have. */
static bool is_raw_write_outside_call(const struct block *block)
{
    static PER_THREAD bool after_metadata;
    bool follows_metadata = after_metadata && block->bytes < SMALL_METADATA_BYTES;

    after_metadata = follows_metadata || looks_like_metadata(block);
    return !after_metadata;
}

/* At exit, or in a function that is not profiled. */
static void count_outside_call(const struct block *block)
{
    bool raw = block->direction == WRITING && is_raw_write_outside_call(block);
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    if (raw)
        dirty_datasets_credit_write(ledger, ANY_FILE, block->bytes);
    add_block(&ledger->io, block, raw);
    recorder_unlock();
}

static bool may_move_raw_data(const struct call *call, enum direction direction)
{
    switch (call->kind) {
    case CALL_READ:
    case CALL_WRITE:
    case CALL_DIRECT_CHUNK:
    case CALL_COPY:
        return true;
    case CALL_RESIZE:
        return call->function != FUNCTION_H5Drefresh;
    case CALL_CREATE:
    case CALL_CLOSE:
    case CALL_FLUSH:
        return direction == WRITING && !call->past_raw_data;
    default:
        return false;
    }
}

/* Whether it may write out the caches of datasets that it does not name. */
static bool empties_caches(const struct call *call)
{
    return !call->dataset && (call->kind == CALL_FLUSH || call->kind == CALL_CLOSE);
}

/* A create fills after it has written metadata, and H5close goes through several files. */
static bool writes_metadata_last(const struct call *call)
{
    return call->kind != CALL_CREATE && call->function != FUNCTION_H5close;
}

static void credit_cached_write(const struct call *call, uint64_t bytes)
{
    struct ledger *ledger = recorder_lock();
    if (!ledger)
        return;

    dirty_datasets_credit_write(ledger, call->flushed_file_key, bytes);
    recorder_unlock();
}

static void count_in_call(struct call *call, const struct block *block, uint64_t begun_ns)
{
    bool raw = may_move_raw_data(call, block->direction) && !looks_like_metadata(block);
    add_block(&call->io, block, raw);
    call->io_ns += gauge_toc(begun_ns);
    if (block->direction == READING)
        return;

    if (raw && empties_caches(call))
        credit_cached_write(call, block->bytes);
    if (!raw && writes_metadata_last(call))
        call->past_raw_data = true;
}

static void count_block(struct call *call, const struct block *block, uint64_t begun_ns)
{
    int callers_errno = errno;

    if (call)
        count_in_call(call, block, begun_ns);
    else
        count_outside_call(block);
    errno = callers_errno;
}

/* Positioned I/O inside a call is HDF5's, or MPI's on its behalf. Plain read and write may be
 * anyone's, so they count only when HDF5's own code makes them. */
enum addressing { PLAIN, POSITIONED };

static bool is_hdf5s(const struct call *call, enum addressing addressing, const void *caller)
{
    return (call && addressing == POSITIONED) || library_has_code(caller);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define COUNTED(name, addressing, way, parameters, passed, buffer, buffer_bytes)                   \
    EXPORTED ssize_t name parameters                                                               \
    {                                                                                              \
        static ssize_t(*_Atomic next) parameters;                                                  \
        if (!next)                                                                                 \
            next = (ssize_t(*) parameters)dlsym(RTLD_NEXT, #name);                                 \
                                                                                                   \
        struct call *call = call_current();                                                        \
        if (!is_hdf5s(call, addressing, __builtin_return_address(0)))                              \
            return next passed;                                                                    \
                                                                                                   \
        uint64_t begun_ns = gauge_tic();                                                           \
        ssize_t moved = next passed;                                                               \
        if (moved <= 0)                                                                            \
            return moved;                                                                          \
                                                                                                   \
        struct block block = {                                                                     \
            .direction = way,                                                                      \
            .bytes = (uint64_t)moved,                                                              \
            .start = buffer,                                                                       \
            .start_bytes = buffer_bytes,                                                           \
        };                                                                                         \
        count_block(call, &block, begun_ns);                                                       \
        return moved;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
COUNTED(read, PLAIN, READING, (int fd, void *data, size_t bytes),
        (fd, data, bytes), data, bytes)
COUNTED(write, PLAIN, WRITING, (int fd, const void *data, size_t bytes),
        (fd, data, bytes), data, bytes)
COUNTED(pread, POSITIONED, READING, (int fd, void *data, size_t bytes, off_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(pread64, POSITIONED, READING, (int fd, void *data, size_t bytes, off64_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(pwrite, POSITIONED, WRITING, (int fd, const void *data, size_t bytes, off_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(pwrite64, POSITIONED, WRITING, (int fd, const void *data, size_t bytes, off64_t at),
        (fd, data, bytes, at), data, bytes)
COUNTED(preadv, POSITIONED, READING, (int fd, const struct iovec *parts, int count, off_t at),
        (fd, parts, count, at), parts->iov_base, parts->iov_len)
COUNTED(pwritev, POSITIONED, WRITING, (int fd, const struct iovec *parts, int count, off_t at),
        (fd, parts, count, at), parts->iov_base, parts->iov_len)
/* clang-format on */
