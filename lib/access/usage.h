/* What a profiled program was seen to do with one dataset, or one file. It holds no pointer, so a
 * process can keep it in shared memory. */
#ifndef ACCESS_USAGE_H
#define ACCESS_USAGE_H

#include "base/numbers.h"
#include "dataset/datatype.h"

#include <time.h>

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

/* Time inside HDF5, by what it went to. */
struct time_parts {
    uint64_t io_ns; /* in the file driver */
    uint64_t filters_ns;
    uint64_t metadata_ns; /* groups, attributes, opens, flushes and closes, less those two */
    uint64_t library_ns;  /* the rest */
};

static inline void time_parts_add(struct time_parts *sum, const struct time_parts *time)
{
    sum->io_ns += time->io_ns;
    sum->filters_ns += time->filters_ns;
    sum->metadata_ns += time->metadata_ns;
    sum->library_ns += time->library_ns;
}

static inline uint64_t time_parts_ns(const struct time_parts *time)
{
    return time->io_ns + time->filters_ns + time->metadata_ns + time->library_ns;
}

/* One of so many equal shares. */
static inline struct time_parts time_parts_share(const struct time_parts *time, double share)
{
    return (struct time_parts){
        .io_ns = (uint64_t)((double)time->io_ns * share),
        .filters_ns = (uint64_t)((double)time->filters_ns * share),
        .metadata_ns = (uint64_t)((double)time->metadata_ns * share),
        .library_ns = (uint64_t)((double)time->library_ns * share),
    };
}

/* Reads and writes through MPI-IO. */
struct mpi_usage {
    uint32_t transfers;
    uint32_t asked_collective, were_collective;
    uint32_t
        causes; /* H5D_mpio_no_collective_cause_t, of those that were asked to be and were not */
};

static inline void mpi_usage_add(struct mpi_usage *sum, const struct mpi_usage *usage)
{
    sum->transfers += usage->transfers;
    sum->asked_collective += usage->asked_collective;
    sum->were_collective += usage->were_collective;
    sum->causes |= usage->causes;
}

#define MPI_CAUSE_CONVERSION 2

/* In the current arena; NULL for none. */
const char *mpi_causes_text(uint32_t causes);

struct usage {
    uint64_t processes;
    uint64_t opens;
    uint64_t sessions;      /* opens that began with an empty cache and did I/O */
    uint64_t file_opens;    /* of its file, in which it was used */
    uint64_t writing_opens; /* those in which it was written */

    struct time_parts time; /* in all calls on it, and in building their selections */

    uint64_t reads, writes; /* calls of HDF5 */
    uint64_t requested_read_bytes, requested_written_bytes;
    uint64_t first_read_ns; /* when that was, by the calendar; or 0 */
    uint64_t flushes;       /* that followed a write */
    uint64_t resizes;
    uint64_t fill_bytes; /* written when space was allocated */

    uint64_t boosted_reads;     /* that h5boost served */
    uint64_t boosted_refetches; /* of chunks that its cache had no room to keep */

    uint64_t shared_io_calls; /* whose bytes may be its own or another dataset's */
    struct file_io io;

    struct mpi_usage mpi;
    uint32_t creations; /* under its name: it may be deleted and made again */

    bool is_beyond_boost;       /* by how its file was opened, or as h5boost is in use already */
    bool filters_are_estimated; /* their time, since they ran unseen */
    bool direct_chunks;         /* some calls moved chunks as they are stored */
    bool changed_by_others;     /* while it was in use; as when an open finds it at a new extent */
};

/* A moment by the calendar, as files' times are. */
static inline uint64_t moment_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * (uint64_t)NS_PER_S + (uint64_t)time.tv_nsec;
}

/* Of two such moments, of which either may be 0 for none. */
static inline uint64_t earlier_moment(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns == 0 || (b_ns != 0 && b_ns < a_ns) ? b_ns : a_ns;
}

enum form_kind {
    FORM_OTHER,   /* such as a union of boxes, or points in an order of the program's own */
    FORM_BY_AXES, /* it selects on each axis by itself */
    FORM_MASK,    /* points, in the order of the dataset's elements */
};

/* How a program would write a selection, whatever its numbers. */
struct selection_form {
    enum form_kind kind;
    bool writes;

    /* For FORM_BY_AXES, a bit for each axis that is not taken whole. At most one is listed. */
    uint32_t single, ranged, stepped, listed;
    uint64_t first_step; /* of the first stepped axis */
};

/* Its calls that took one of HDF5's slow paths. Most datasets have none, so this is kept apart. */
struct slow_usage {
    uint64_t converted_bytes, converted_written_bytes;
    uint64_t soft_converted_bytes; /* by HDF5's bit-by-bit path */
    struct datatype memory_type;   /* of the latest conversion; of no bytes if there was none */
    bool native_type_is_no_cure;   /* H5Tget_native_type gives that very type, or none */

    /* Calls whose selection HDF5 may have mapped element by element. */
    uint64_t costly_calls, costly_elements;
    uint64_t
        mapped_elements; /* of those, where that is certain: points, or another shape of buffer */
    uint64_t costly_box_bytes; /* of the boxes around all their selections */
    uint64_t costly_pieces; /* the indices of their first listed or stepped axes, or their boxes */

    /* The form that has most of their time, if one has more than half, and by how much it leads. */
    struct selection_form costly_form;
    uint64_t costly_form_lead_ns;
};

#define READ_AHEAD_BYTES (256 * KIB)

struct file_usage {
    uint64_t processes;
    uint64_t opens;
    uint64_t requests, io_ns; /* to its driver */

    uint64_t file_bytes;    /* the most that it had at an open */
    uint64_t request_bytes; /* in both directions */
    uint64_t reread_bytes;  /* of metadata that the process had read before */
    uint64_t evicted_bytes; /* of those, read before in the same open of it */
    uint64_t refills;       /* the reads that a buffer of READ_AHEAD_BYTES would have made */
    /* Under MPI-IO: hashes of a process's reads of metadata, and of which datasets it reads and
     * writes, in their order. Only what all ranks do alike can be made collective. */
    uint64_t metadata_order, transfer_order;
    bool ranks_read_other_metadata, ranks_transfer_otherwise;
    bool is_parallel;

    bool written;
    bool has_live_readers;  /* it was opened for SWMR writing */
    bool changed_by_others; /* while it was in use */
};

/* The kinds of identifier that a program has to close. */
enum id_class {
    IDS_FILES,
    IDS_GROUPS,
    IDS_TYPES,
    IDS_SPACES,
    IDS_DATASETS,
    IDS_ATTRIBUTES,
    IDS_LISTS,
    ID_CLASSES,
};

static inline const char *id_class_name(enum id_class kind)
{
    static const char *const names[ID_CLASSES] = {
        "files", "groups", "types", "dataspaces", "datasets", "attributes", "property lists"};

    return names[kind];
}

/* Those that one function has made at one site, and that stayed open. */
struct open_ids {
    uint32_t site; /* its index, or NO_INDEX */
    uint16_t function;
    enum id_class kind;
    uint64_t count; /* about */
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

/* Counts so much time toward a form's being the costly_form. */
void slow_usage_vote(struct slow_usage *slow, const struct selection_form *form, uint64_t ns);

/* Adds what another process, or the same one with another cache, did. */
void usage_merge(struct usage *into, const struct usage *from);
void slow_usage_merge(struct slow_usage *into, const struct slow_usage *from);
void file_usage_merge(struct file_usage *into, const struct file_usage *from);

#endif
