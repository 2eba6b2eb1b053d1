# What the tests need on top of run.yml, in the same form.
name: h5gauge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - fortran-compiler
  - cmocka
  - bats-core
  - parallel
  - jq
  - strace
  - git
  - libnetcdf
  - netcdf-fortran
  - h5py
  - hdf5plugin
  - netcdf4
  - h5netcdf
  - pandas
  - pytables
  - xarray
  - dask-core
  - anndata
  - hdf5storage
  # hdf5storage imports distutils, which Python no longer has.
  - setuptools
