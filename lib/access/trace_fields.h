/* The fields of a trace's records, decoded and checked; doc/formats.md describes them. Whatever is
 * out of range sets the cursor's `bad`. A result of -1 means only that memory ran out. */
#ifndef ACCESS_TRACE_FIELDS_H
#define ACCESS_TRACE_FIELDS_H

#include "access/record.h"
#include "dataset/dataset.h"
#include "hdf5/versions.h"

#define MAX_TRACED_TEXT 4096

/* How the recorded program had a dataset. */
struct trace_conditions {
    struct hdf5_version hdf5;
    struct cache cache;
    double size_ratio;  /* a typical chunk's stored size over its full size */
    bool fresh;         /* it had no chunk when the accesses began */
    bool partial;       /* some accesses are missing, or stand as their bounding boxes */
    bool reopened;      /* its closes are more than the ends of processes */
    bool direct_chunks; /* the program moved chunks as they are stored */
    bool updates_index; /* it is a table, and PyTables kept an index of it up to date */
    bool reopens_file;  /* its file too was closed between its writes */
};

/* An access, and the room for its selection's list, which the owner frees. */
struct decoded_access {
    struct access access;
    uint64_t *list;
    size_t list_capacity;
};

/* The dataset's texts and filters go into the arena. */
int trace_take_dataset(struct cursor *body, unsigned format, struct arena *arena,
                       struct dataset *dataset, struct trace_conditions *conditions);

/* Reads the extent of a resize or an inheritance, whose rank is set already. */
void trace_take_extent(struct cursor *body, struct shape *extent);

/* The access must lie within `extent`, which a resize changes. */
int trace_take_access(struct cursor *body, enum operation operation, struct shape *extent,
                      struct decoded_access *decoded);

#endif
