# The conda package. doc/install.md says how to build it, and scripts/conda-check tests it.
# Reading VERSION needs rattler-build's --experimental.
context:
  version: ${{ load_from_file("../VERSION") | trim }}

package:
  name: h5gauge
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  skip: not linux
  script:
    - ./configure --prefix="$PREFIX" --with-hdf5="$PREFIX" CFLAGS="$CFLAGS -O2"
    - make -s -j "$CPU_COUNT" install

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
    - pkg-config
    - help2man
  host:
    - hdf5 ${{ hdf5_series }}.* nompi*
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
  run:
    - gnuplot
    - libaio
    - libdeflate >=1.14
    - isa-l
    - libzlib
  ignore_run_exports:
    from_package:
      # Its pin to one release would clash with libtiff's. The functions that we use are in all.
      - libdeflate
      # Only their headers are used.
      - xxhash
      - zlib

tests:
  - package_contents:
      bin: [iopipe, chunk, overhead, h5prof, h5rewrite, h5boost, h5gauge-report]
      include: [gauge.h]
      files:
        - lib/h5gauge/libh5prof.so
        - lib/h5gauge/libh5boost.so
  - script: bash scripts/install-check "$PREFIX" "$PREFIX/bin/python"
    requirements:
      run: [h5py]
    files:
      source: [scripts/install-check]

about:
  summary: Shows where the time and bytes of HDF5 I/O go, and applies and proves the fix
