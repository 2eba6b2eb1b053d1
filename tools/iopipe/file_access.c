#include "file_access.h"

#include "hdf5/h5.h"
#include "hdf5/parallel.h"

/* Room beside the data, so that the core driver allocates its image once. */
#define CORE_METADATA_BYTES MIB

/* Under --alignment, objects of this size or more are aligned even if they are smaller than it. */
#define ALIGNMENT_THRESHOLD_BYTES (64 * KIB)

static int set_driver(hid_t list, const struct workload *workload, bool direct)
{
    if (workload_is_parallel(workload))
        return h5_use_mpi(list, workload->hints, workload->hint_count,
                          workload->collective_metadata);
    if (direct)
        return h5_use_direct(list);

    switch (workload->driver) {
    case DRIVER_CORE:
        return H5Pset_fapl_core(list, workload->size_bytes + CORE_METADATA_BYTES, true);
    case DRIVER_STDIO:
        return H5Pset_fapl_stdio(list);
    default:
        return H5Pset_fapl_sec2(list);
    }
}

static int set_properties(hid_t list, const struct workload *workload, bool direct)
{
    if (set_driver(list, workload, direct) < 0)
        return -1;

    uint64_t alignment = workload->alignment_bytes;
    if (alignment == 0)
        return 0;
    return H5Pset_alignment(list, min_u64(alignment, ALIGNMENT_THRESHOLD_BYTES), alignment);
}

hid_t file_access_list(const struct workload *workload, bool direct)
{
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    if (list >= 0 && set_properties(list, workload, direct) >= 0)
        return list;

    h5_record("cannot use the %s driver", driver_names[workload->driver]);
    (void)h5_close(&list);
    return -1;
}
