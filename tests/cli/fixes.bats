#!/usr/bin/env bats
# Each line of each fix is pasted into a program, which must gain what was promised and keep its
# data. tests/fixes has the programs. advice.bats and audit.bats run the shell commands.
load common
load pasting

# bats test_tags=any-build
@test "fix: a cache, in C, in h5py and from outside" {
    pasted caches plain
}

# bats test_tags=any-build
@test "fix: a cache in netCDF, never below its own" {
    pasted caches netcdf
}

# bats test_tags=any-build
@test "fix: a cache in PyTables and pandas" {
    pasted caches pytables
}

# bats test_tags=any-build
@test "fix: the audit's cache" {
    pasted caches audited
}

# bats test_tags=any-build
@test "fix: a cache from outside shrinks no other" {
    pasted caches outside
}

# bats test_tags=any-build
@test "fix: no cache, for one dataset only" {
    pasted caches turned-off
}

# bats test_tags=any-build
@test "fix: whole rows of contiguous strings" {
    pasted caches whole-rows
}

# bats test_tags=any-build
@test "fix: split ratios and the newer format" {
    pasted caches chunk-index
}

# bats test_tags=any-build
@test "fix: fewer flushes, and a crash" {
    pasted interruptions flushes
}

# bats test_tags=any-build
@test "fix: fewer flushes in netCDF, and a crash" {
    pasted interruptions netcdf-flushes
    pasted interruptions netcdf-flushes-beside-h5py
}

# bats test_tags=any-build
@test "fix: fewer appends in pandas, and a crash" {
    pasted interruptions pandas-flushes
}

# bats test_tags=any-build
@test "fix: pandas' index at the end, and a crash" {
    pasted interruptions pandas-index
}

# bats test_tags=any-build
@test "fix: PyTables' index at the end, and a crash" {
    pasted interruptions pytables-index
}

# bats test_tags=any-build
@test "fix: a reader that stays open" {
    pasted interruptions reopened-reads
}

# bats test_tags=any-build
@test "fix: a writer that gathers its steps, and a crash" {
    pasted interruptions reopened-writes
    pasted interruptions reopened-netcdf-writes
}

# bats test_tags=any-build
@test "fix: a writer that keeps its dataset open" {
    pasted interruptions reopened-dataset-writes
}

# bats test_tags=any-build
@test "fix: reading as stored" {
    pasted calls converted-reads
}

# bats test_tags=any-build
@test "fix: writing as stored" {
    pasted calls converted-writes
}

# bats test_tags=any-build
@test "fix: reading compounds as stored" {
    pasted calls converted-fields
}

# bats test_tags=any-build
@test "fix: reading as stored what has no native type" {
    pasted calls converted-halves
}

# bats test_tags=any-build
@test "fix: reading plain boxes" {
    pasted calls strided-reads
}

# bats test_tags=any-build
@test "fix: writing plain boxes" {
    pasted calls strided-writes
}

# bats test_tags=any-build
@test "fix: a step within chunks, read and written" {
    pasted calls steps-within-chunks
}

# bats test_tags=any-build
@test "fix: a box around a list or a mask" {
    pasted calls lists
}

# bats test_tags=any-build
@test "fix: allocating chunks late" {
    pasted calls filled-chunks
}

# bats test_tags=any-build
@test "fix: not filling contiguous data" {
    pasted calls filled-contiguous
}

# Versions of h5py differ in when they reset the fill time, so each HDF5 brings its own.
@test "fix: not filling large chunks" {
    PROGRAM_PYTHON=${H5GAUGE_CONDA:+$H5GAUGE_CONDA/bin/python} pasted calls filled-large-chunks
}

# bats test_tags=any-build
@test "fix: one index at a time, for a loader's batches" {
    pasted calls batches
}

# bats test_tags=any-build
@test "fix: fewer flushes of new datasets, and a crash" {
    pasted interruptions flushes-of-new-datasets
}

# bats test_tags=any-build
@test "fix: an alternative to the first cure" {
    pasted interruptions alternative
}
