#!/usr/bin/env bats
# As fixes.bats, for fixes that each interface has in its own words, and those that save only time.
# bats file_tags=any-build,long
load common
load pasting

@test "fix: one read for many, in each interface and at its line" {
    pasted interfaces small-reads
}

@test "fix: one write for many, in each interface" {
    pasted interfaces small-writes
}

@test "fix: a file that stays open, in each interface" {
    pasted interfaces file-reopened
}

@test "fix: a quicker gzip, in each interface" {
    pasted interfaces filter-bound
}

@test "fix: no compression where it gains nothing" {
    pasted interfaces incompressible
}

@test "fix: a cache in Fortran and xarray" {
    pasted interfaces caches
}

@test "fix: a chunk shape where the dataset is created, in each interface" {
    pasted interfaces chunks
}

@test "fix: fewer flushes in Fortran" {
    pasted interfaces flushes
}

@test "fix: no filling in Fortran and netCDF4-python" {
    pasted interfaces filling
}

@test "fix: a buffer of the box's shape in Fortran" {
    pasted interfaces flat-buffer
}

@test "fix: the newer format, in each interface" {
    pasted interfaces old-format
}

@test "fix: the newer format for a reader" {
    pasted structure old-attributes
}

@test "fix: appending in blocks" {
    pasted structure appends
}

@test "fix: reading a stretch in blocks" {
    pasted structure blocks
}

@test "fix: all of xarray's points at once" {
    pasted structure points
}

@test "fix: one dataset for many" {
    pasted structure many-objects
}

@test "fix: one store for pandas' keys" {
    pasted structure pandas-keys
}

@test "fix: fixed-length strings and joined sequences" {
    pasted structure variable-length
}

@test "fix: chunks that fit many small datasets, or none" {
    pasted structure small-wastes
}

@test "fix: fewer requests to a file object" {
    pasted structure small-requests
}

@test "fix: one request to a slow disk" {
    pasted structure slow-disk
}

@test "fix: chunks for columns that are written" {
    pasted interfaces columns
}

@test "fix: one pass in place of a search for each" {
    pasted structure searches
}

@test "fix: an index or one read in place of scans" {
    pasted structure table-scans
}

@test "fix: no index in pandas" {
    pasted structure table-index
}

@test "fix: one copy of a grid that all files have" {
    pasted structure shared-grids
}

@test "fix: one write for many keeps the rows that the loop leaves" {
    pasted interfaces updates
}

@test "fix: appending in blocks keeps records and masks" {
    pasted structure appended-records-and-masks
}

@test "fix: no code for a loop that it would change" {
    pasted structure loops-that-only-look-alike
}

@test "fix: one write for many in h5netcdf" {
    pasted structure h5netcdf-elements
}

@test "fix: an attribute that is read again and again" {
    pasted structure same-attributes
}

@test "fix: appending in blocks, to larger chunks" {
    pasted structure appends-to-tiny-chunks
}

@test "fix: one dataset for many, in C" {
    pasted structure many-objects-in-c
}

@test "fix: one dataset for many does not claim their filters' time" {
    pasted structure compressed-objects
}

@test "fix: a loader's workers keep their file and datasets open" {
    pasted structure loader-workers
}

@test "fix: no other filter for time that other chunks save" {
    pasted interfaces filters-after-chunks
}

@test "fix: the newer format for a wide group, written and read" {
    pasted structure wide-group
}

@test "fix: h5boost, where no other filters are quicker" {
    pasted interfaces boosted
}
