#!/usr/bin/env bats
# No fix changes what a program gets, or what the readers of its file do.
# bats file_tags=any-build,long
load common
load pasting

@test "kept: the elements of a step, on any axis" {
    pasted selections steps
}

@test "kept: the elements of a list, even an evenly spaced one" {
    pasted selections lists
}

@test "kept: the elements of a mask, however many" {
    pasted selections masks
}

@test "kept: the elements of a large mask, in blocks" {
    pasted selections large-mask
}

@test "kept: a selection that no line is equal to gets none" {
    pasted selections no-line
}

@test "kept: netCDF's masks, with the filling saved" {
    pasted results masks-without-filling
}

@test "kept: packed and masked values that a loop leaves" {
    pasted results recoded-variables
}

@test "kept: HDF5's clipping of a loop's writes" {
    pasted results clipped-writes
}

@test "kept: converted values, in range or not" {
    pasted results casts
}

@test "kept: rows that a loop changes and reads again" {
    pasted results changed-pieces
}

@test "kept: what two lists select in netCDF4" {
    pasted results lists-in-netcdf
}

@test "kept: checksums, rounding and packing under a quicker gzip" {
    pasted results filters-that-do-more
}

@test "kept: the filters of a program that writes its own chunks" {
    pasted results stored-chunks
}

@test "kept: text, and the length of strings still to come" {
    pasted results strings
}

@test "kept: pandas' tables in a store that stays open" {
    pasted results pandas-arguments
}

@test "kept: new values in a file that another process writes" {
    pasted results files-that-others-change
}

@test "kept: opens that empty a file, or take turns" {
    pasted results opens-that-do-a-job
}

@test "kept: each step of a SWMR writer and its reader" {
    pasted results live-readers
}

@test "kept: the last steps of a writer that never closes" {
    pasted results last-flush
}

@test "kept: the chunks of a filter that rounds" {
    pasted results lossy-chunks
}

@test "kept: the elements of a sparse list, one index at a time" {
    pasted selections sparse-lists
}

@test "kept: the file, under the command for what is unexplained" {
    pasted results unexplained
}

@test "kept: a dataset that is deleted and made again" {
    pasted results replaced-datasets
}

@test "kept: each of several datasets that a loop opens" {
    pasted results several-names
}

@test "kept: unlike datasets that one line uses" {
    pasted results unlike-datasets-at-one-line
}

@test "kept: the steps that a writer flushes" {
    pasted results checkpoints
}

@test "kept: a shape that a loop asks for" {
    pasted results shapes-in-a-loop
}
