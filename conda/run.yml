# What building and running the tools needs. scripts/conda-env reads the lines under
# "dependencies", so keep to one package a line, with no spaces in it.
name: h5gauge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - binutils
  - make
  - pkg-config
  - hdf5=1.14.*=nompi*
  - jansson
  - libaio
  - liburing
  - elfutils
  - libdeflate
  - zlib
  - zstd
  - zstd-static
  - isa-l
  - lz4-c
  - libaec
  - blosc
  - c-blosc2
  - xxhash
  - gnuplot
  - help2man
