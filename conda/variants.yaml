# An environment holds one HDF5, so there is a package for each series that h5py is built on.
hdf5_series: ["1.14", "2"]

# The glibc of Red Hat Enterprise Linux 8, which many clusters run.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
