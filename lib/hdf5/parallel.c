#include "hdf5/parallel.h"

#include "base/text.h"

const char *h5_collective_causes(uint32_t causes)
{
    /* By bit, as in H5D_mpio_no_collective_cause_t. */
    static const char *const reasons[] = {"independent I/O was asked for",
                                          "the type is converted",
                                          "a data transform is set",
                                          "HDF5_MPI_OPT_TYPES is turned off",
                                          "a dataspace is neither simple nor scalar",
                                          "the dataset is neither contiguous nor chunked",
                                          "this HDF5 cannot write filtered data in parallel",
                                          "HDF5 met an error in deciding",
                                          "selection I/O could not be used"};
    const char *text = "";

    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if ((causes >> i) & 1)
            text = text_join(text, "; ", reasons[i]);
    return *text ? text : "HDF5 chose independent I/O for chunks that few ranks share";
}

#ifdef HAVE_MPI
#include "team/mpi.h"

int h5_use_mpi(hid_t file_access, const char *const *hints, size_t count, bool collective_metadata)
{
    MPI_Info info;
    if (mpi_hints(hints, count, &info))
        return -1;

    if (H5Pset_fapl_mpio(file_access, MPI_COMM_WORLD, info) < 0)
        return h5_fail("cannot use the MPI-IO driver");
    if (H5Pset_all_coll_metadata_ops(file_access, collective_metadata) < 0 ||
        H5Pset_coll_metadata_write(file_access, collective_metadata) < 0)
        return h5_fail("cannot use the MPI-IO driver");

    return count ? mpi_check(MPI_Info_free(&info), "free MPI-IO hints") : 0;
}

hid_t h5_collective_list(void)
{
    hid_t list = H5Pcreate(H5P_DATASET_XFER);

    if (list < 0 || H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE) < 0)
        return h5_fail("cannot ask for collective I/O");
    return list;
}

int h5_note_collective(hid_t list, struct collective *collective)
{
    H5D_mpio_actual_io_mode_t mode;
    uint32_t local, global;
    if (H5Pget_mpio_actual_io_mode(list, &mode) < 0 ||
        H5Pget_mpio_no_collective_cause(list, &local, &global) < 0)
        return h5_fail("cannot tell whether the I/O was collective");

    uint32_t causes = local | global;
    bool wholly = mode == H5D_MPIO_CHUNK_COLLECTIVE || mode == H5D_MPIO_CONTIGUOUS_COLLECTIVE;
    collective->calls++;
    if (wholly && !causes)
        collective->granted++;
    collective->causes |= causes;
    return 0;
}
#else
int h5_use_mpi(hid_t file_access, const char *const *hints, size_t count, bool collective_metadata)
{
    (void)file_access, (void)hints, (void)count, (void)collective_metadata;
    return fail("this build has no MPI");
}

hid_t h5_collective_list(void)
{
    return fail("this build has no MPI");
}

int h5_note_collective(hid_t list, struct collective *collective)
{
    (void)list, (void)collective;
    return fail("this build has no MPI");
}
#endif
