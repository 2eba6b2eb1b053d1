#!/usr/bin/env bats
# Fixes that are pasted just as their comments say, into programs with their own names.
# bats file_tags=any-build,long
load common
load pasting

# The programs, but not the tests, then have conda-forge's Python, libraries and tools.
use_stack() {
    [ -n "${H5GAUGE_STACK:-}" ] || skip 'it is for scripts/stack'
    export PROGRAM_PYTHON=$H5GAUGE_STACK/bin/python PATH=$H5GAUGE_STACK/bin:$PATH
    unset PROGRAM_SERVER HDF5_PLUGIN_PATH
}

@test "each pair of fix and interface that can be printed has a test that pastes it" {
    "$PYTHON" -B "$ROOT/tests/fixes/pairs.py"
}

@test "identifiers that pile up are followed to their line, and closed" {
    pasted causes leaked-ids
    pasted causes leaked-files
    pasted causes many-ids
}

@test "a walk of a file gives way to a name" {
    pasted causes walks
    pasted causes walks-of-tables
    pasted causes walks-in-netcdf
}

@test "only a writer that is free to is told to restack" {
    pasted causes restacking
    pasted libraries dictionary-in-anndata
}

@test "metadata that is evicted gets a larger cache" {
    pasted causes evicted-metadata
}

@test "dask's blocks and the stored chunks are fitted to each other" {
    pasted causes blocks
    pasted causes written-blocks
}

@test "the workers of a pool are told apart from its parent" {
    pasted causes pool
}

@test "a master reads its new sources after one command" {
    pasted causes virtual
    pasted causes virtual-by-paths
    pasted causes virtual-in-chunk
}

@test "a line is shown with its callers, unless it may hold a secret" {
    pasted causes callers
    pasted causes secrets
}

@test "a statement is edited however it was typed" {
    pasted causes statements-as-typed
}

@test "netCDF's strides become a loop, and its Fortran gets a cache" {
    pasted causes strides-in-netcdf
    pasted causes cache-in-netcdf-fortran
}

# bats test_tags=release
@test "dask's other processes are at the line that waits for them" {
    pasted causes worker-processes
}

@test "other filters, in the program's own call" {
    pasted libraries quick-gzip
    pasted libraries no-compression
}

@test "the fast codec that a library has" {
    pasted libraries fast-codecs
    pasted libraries queries
    pasted libraries repeated-queries
}

@test "other chunks and caches, in the program's own call" {
    pasted libraries caches
    pasted libraries chunks
}

@test "fixes in h5netcdf and anndata" {
    pasted libraries in-h5netcdf
    pasted libraries backed-anndata
}

@test "a loop's own appends, opens and flushes are changed" {
    pasted libraries appends
    pasted libraries opens-in-a-helper
    pasted libraries counted-steps
    pasted libraries look-ups
    pasted libraries appends-that-count
    pasted libraries datasets-in-turn
}

@test "what PyTables, pandas, xarray and netCDF do by themselves is spared" {
    pasted libraries nodes
    pasted libraries one-column
    pasted libraries small-files
    pasted libraries lazy-selection
    pasted causes unlimited-variables
}

@test "steps in netCDF4, PyTables and xarray" {
    pasted libraries steps
}

@test "options for nccopy and h5repack" {
    pasted libraries tools
}

# bats test_tags=release,stack
@test "options for cdo and NCO" {
    use_stack
    pasted libraries climate-tools
}

# bats test_tags=release,stack
@test "nexusformat loads lazily" {
    use_stack
    pasted libraries nexus
}

# bats test_tags=release,stack
@test "fixes in pynwb" {
    use_stack
    pasted libraries nwb
    pasted libraries nwb-sessions
    pasted libraries nwb-lists
}

# bats test_tags=release,stack
@test "dask's distributed workers" {
    use_stack
    pasted libraries distributed
}

@test "MPI: a chunk for each rank" {
    pasted ranks chunks
}

@test "MPI: collective transfers, and why they were not" {
    pasted ranks collective
    pasted ranks refused
}

@test "MPI: metadata that all ranks read, and work that one does" {
    pasted ranks metadata
    pasted ranks imbalance
}

# bats test_tags=release
@test "MPI: the same in Fortran" {
    pasted ranks in-fortran
}

@test "a large file with no filter gets h5py's setting, or else h5rewrite" {
    pasted space in-h5py
    pasted space unsafe
}

@test "and pandas'" {
    pasted space in-pandas
}

@test "a narrower type is checked on all the values" {
    pasted space narrow
}

# bats test_tags=release
@test "a large file gets the setting of each other library" {
    pasted space compiled
    pasted space libraries
}

# bats test_tags=release,stack
@test "and pynwb's, which reads a copy from --auto too" {
    use_stack
    pasted space nwb
}
