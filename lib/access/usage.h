/* What a profiled program was seen to do with one dataset. It holds no pointer, so a process can
 * keep it in shared memory. */
#ifndef ACCESS_USAGE_H
#define ACCESS_USAGE_H

#include "dataset/datatype.h"

/* What HDF5 asked of its file driver: for raw data, and for everything else. */
struct file_io {
    uint64_t read_bytes, written_bytes;
    uint64_t read_calls, write_calls;
    uint64_t metadata_read_bytes, metadata_written_bytes, metadata_calls;
};

static inline void file_io_add(struct file_io *sum, const struct file_io *io)
{
    sum->read_bytes += io->read_bytes;
    sum->written_bytes += io->written_bytes;
    sum->read_calls += io->read_calls;
    sum->write_calls += io->write_calls;
    sum->metadata_read_bytes += io->metadata_read_bytes;
    sum->metadata_written_bytes += io->metadata_written_bytes;
    sum->metadata_calls += io->metadata_calls;
}

/* For raw data. */
static inline uint64_t file_io_calls(const struct file_io *io)
{
    return io->read_calls + io->write_calls;
}

struct usage {
    uint64_t processes;
    uint64_t opens;
    uint64_t sessions;      /* opens that began with an empty cache and did I/O */
    uint64_t file_opens;    /* of its file, in which it was used */
    uint64_t writing_opens; /* those in which it was written */
    uint64_t ns;            /* in all calls on it */

    uint64_t reads, writes; /* calls of HDF5 */
    uint64_t requested_read_bytes, requested_written_bytes;
    uint64_t flushes;    /* that followed a write */
    uint64_t fill_bytes; /* written when space was allocated */

    uint64_t shared_io_calls; /* whose bytes may be its own or another dataset's */
    struct file_io io;

    bool direct_chunks;     /* some calls moved chunks as they are stored */
    bool changed_by_others; /* an open found it at another extent than the last close */
};

/* Its calls that took one of HDF5's slow paths. Most datasets have none, so this is kept apart. */
struct slow_usage {
    uint64_t converted_bytes, converted_written_bytes, converted_ns;
    uint64_t soft_converted_bytes; /* by HDF5's bit-by-bit path */
    struct datatype memory_type;   /* of the latest conversion; of no bytes if there was none */
    bool native_type_is_no_cure;   /* H5Tget_native_type gives that very type, or none */

    /* Calls whose selection HDF5 mapped element by element. */
    uint64_t costly_calls, costly_writes, costly_ns, costly_elements;
};

/* Calls of HDF5 that read or wrote it, and the bytes that they asked for. */
static inline uint64_t usage_transfers(const struct usage *usage)
{
    return usage->reads + usage->writes;
}

static inline uint64_t usage_requested_bytes(const struct usage *usage)
{
    return usage->requested_read_bytes + usage->requested_written_bytes;
}

/* Whether the dataset was opened more often than processes need; and its file too, mostly to write.
 */
bool usage_reopens(const struct usage *usage);
bool usage_reopens_file(const struct usage *usage);

/* Adds what another process, or the same one with another cache, did. */
void usage_merge(struct usage *into, const struct usage *from);
void slow_usage_merge(struct slow_usage *into, const struct slow_usage *from);

#endif
