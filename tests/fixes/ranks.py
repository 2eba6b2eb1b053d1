"""ranks.py CASE: MPI programs, on two and four ranks, with Open MPI's own I/O and with ROMIO."""
import os

from as_printed import compiler, cure, total
from harness import package_flags, python, run_case, weigh

START = """#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
"""
END = """
    H5Fclose(file);
    return MPI_Finalize();
}"""

# Each rank has some columns.
SLABS = START + """    hsize_t shape[] = {4000, 16}, slab[] = {4000, 16 / ranks},
            start[] = {0, rank * slab[1]};
    static TYPE values[4000 * 16];
    for (int i = 0; i < 4000 * slab[1]; i++) values[i] = i * ranks + rank;
    hid_t space = H5Screate_simple(2, shape, NULL), memory = H5Screate_simple(2, slab, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, slab, NULL);
    hid_t file = OPEN;
    ASK
    /* paste */
    hid_t rho = OBTAIN;
    MOVE;
    if (rank == 1) printf("%g", (double)values[999]);
    H5Dclose(rho);""" + END

WRITER = {"OPEN": 'H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access)',
          "OBTAIN": 'H5Dcreate2(file, "rho", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, '
                     'H5P_DEFAULT)',
          "MOVE": "H5Dwrite(rho, H5T_NATIVE_DOUBLE, memory, space, transfer, values)"}
READER = {"OPEN": 'H5Fopen("a.h5", H5F_ACC_RDONLY, access)',
          "OBTAIN": 'H5Dopen2(file, "rho", H5P_DEFAULT)',
          "MOVE": "H5Dread(rho, H5T_NATIVE_DOUBLE, memory, space, transfer, values)"}
COLLECTIVE = "H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);"


def slabs(**parts):
    source = SLABS
    for name, text in ({"ASK": "", "TYPE": "double"} | parts).items():
        source = source.replace(name, text)
    return source


def on(ranks, io="ompio", name="program.c"):
    os.environ["OMPI_MCA_io"] = io
    flags = package_flags("--cflags", "--libs", "hdf5-openmpi")
    if name.endswith(".c"):
        return compiler(name, "mpicc", *flags, ranks=ranks)
    return compiler(name, "mpifort", "-lhdf5_openmpi_fortran", *flags, ranks=ranks)


def mpi_of(profile):
    return profile.report["datasets"][0]["mpi"]


def chunks():
    weigh(30)
    for ranks, io in (2, "ompio"), (4, "^ompio"):
        finding, cured = cure(slabs(**WRITER), "independent-io", total("write_calls"),
                              profile=on(ranks, io), gain=1000, writes="a.h5")
        assert f"{4000 * ranks:,} requests of {128 // ranks} B" in finding["message"]
        assert mpi_of(cured)["independent_calls"] == ranks and len(cured.report["ranks"]) == ranks


def collective():
    """Asking for it is not enough, unless ROMIO does the I/O."""
    weigh(30)
    python("h5py.File('a.h5', 'w')['rho'] = numpy.arange(64000.).reshape(4000, 16)")
    _, cured = cure(slabs(**READER), "independent-io", total("read_calls"), profile=on(4), gain=100)
    assert mpi_of(cured)["collective_calls"] == 4

    updater = READER | {"OPEN": READER["OPEN"].replace("RDONLY", "RDWR"), "MOVE": WRITER["MOVE"]}
    finding, _ = cure(slabs(**updater, ASK=COLLECTIVE), "independent-io", total("write_calls"),
                      profile=on(2), gain=100, writes="a.h5")
    assert "did not join" in finding["message"] and not finding["fix_code"]


def refused():
    """HDF5 gives its reason. And what only some ranks do must not become collective."""
    weigh(30)
    python("h5py.File('a.h5', 'w')['rho'] = numpy.arange(64000, dtype='f4').reshape(4000, 16)")
    profile = on(2, "^ompio")(slabs(**READER, ASK=COLLECTIVE))
    assert mpi_of(profile)["not_collective_because"] == "the type is converted"
    assert "since the type is converted" in profile.fix("independent-io").message

    python("h5py.File('a.h5', 'w')['rho'] = numpy.arange(64000.).reshape(4000, 16)")
    twice = READER | {"MOVE": f"for (int i = 0; i <= rank; i++) {READER['MOVE']}"}
    profile = on(2)(slabs(**twice))
    profile.finds(*[finding["code"] for finding in profile.report["findings"]])
    assert "COLLECTIVE" not in str(profile.report["findings"])


def metadata_requests(profile):
    return profile.report["summary"]["metadata_calls"]


GROUPS = "f = h5py.File('a.h5', 'w')\nfor n in range(400): f.create_group(f'g{n}').attrs['n'] = n"


def metadata():
    weigh(1, latency_s=1e-3)
    python(GROUPS)
    program = START + """    /* paste */
    hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, access);
    char name[16];
    for (int n = FIRST; n < 400; n++) {
        sprintf(name, "g%d", n);
        H5Gclose(H5Gopen2(file, name, H5P_DEFAULT));
    }""" + END
    cure(program.replace("FIRST", "0"), "independent-io", metadata_requests, profile=on(4), gain=3,
         then=["unexplained"])
    on(2)(program.replace("FIRST", "rank")).finds("unexplained")


def imbalance():
    weigh(1000)

    def busiest(profile):
        return max(rank["requested_bytes"] for rank in profile.report["ranks"])

    program = START + """    static double values[4000][64];
    for (int i = 0; i < 4000 * 64; i++) (*values)[i] = i;
    hid_t space = H5Screate_simple(2, (hsize_t[]){4000, 64}, NULL), memory = H5Scopy(space);
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t u = H5Dcreate2(file, "u", H5T_NATIVE_DOUBLE, space,
                         H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (rank > 0) H5Sselect_none(space), H5Sselect_none(memory);
    hsize_t first = 0;
    {
        /* paste */
        H5Dwrite(u, H5T_NATIVE_DOUBLE, memory, space, transfer, values[first]);
    }
    H5Dclose(u);""" + END
    finding, _ = cure(program, "rank-imbalance", busiest, profile=on(4), gain=4, writes="a.h5")
    assert "Rank 0 reads or writes 100%" in finding["message"]


FORTRAN = """use hdf5
use mpi
integer(hid_t) :: fapl, dcpl, dxpl, file, space, memory, rho
integer(hsize_t) :: slab(2) = [8, 4000]
integer :: error, rank
real(8) :: values(8, 4000) = 1
call mpi_init(error); call mpi_comm_rank(MPI_COMM_WORLD, rank, error); call h5open_f(error)
call h5pcreate_f(H5P_FILE_ACCESS_F, fapl, error); call h5pcreate_f(H5P_DATASET_XFER_F, dxpl, error)
call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, error)
call h5pset_fapl_mpio_f(fapl, MPI_COMM_WORLD, MPI_INFO_NULL, error)
call h5screate_simple_f(2, [16_hsize_t, 4000_hsize_t], space, error)
call h5screate_simple_f(2, slab, memory, error)
call h5sselect_hyperslab_f(space, H5S_SELECT_SET_F, [8_hsize_t * rank, 0_hsize_t], slab, error)
! paste
%s
call h5fclose_f(file, error); call mpi_finalize(error)
end"""


def in_fortran():
    weigh(30)
    opening = "call h5fopen_f('a.h5', H5F_ACC_RDONLY_F, file, error, fapl)\n"
    move = "call h5d%s_f(rho, H5T_NATIVE_DOUBLE, values, slab, error, memory, space, dxpl)\n" \
           "call h5dclose_f(rho, error)"
    cure(FORTRAN % ("call h5fcreate_f('a.h5', H5F_ACC_TRUNC_F, file, error, access_prp=fapl)\n"
                    "call h5dcreate_f(file, 'rho', H5T_NATIVE_DOUBLE, space, rho, error, dcpl)\n"
                    + move % "write"),
         "independent-io", total("write_calls"), profile=on(2, name="program.f90"), writes="a.h5")

    python("h5py.File('a.h5', 'w')['rho'] = numpy.ones((4000, 16))")
    cure(FORTRAN % (opening + "call h5dopen_f(file, 'rho', rho, error)\n" + move % "read"),
         "independent-io", total("read_calls"), profile=on(2, name="program.f90"))


run_case(globals())
