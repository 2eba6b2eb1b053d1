/* The one description of a dataset, whether it is in a file, in a trace, or made up from options.
 * It is a plain value: what it points to lies in the arena of whoever made it. */
#ifndef DATASET_DATASET_H
#define DATASET_DATASET_H

#include "base/packing.h"
#include "codec/filter.h"
#include "dataset/datatype.h"
#include "dataset/framework.h"
#include "dataset/layout.h"

#define UNLIMITED UINT64_MAX /* an axis of max_shape */

/* The first four have the values of H5D_layout_t. */
enum storage {
    STORAGE_COMPACT,
    STORAGE_CONTIGUOUS,
    STORAGE_CHUNKED,
    STORAGE_VIRTUAL,
    STORAGE_EXTERNAL, /* contiguous, in other files */
};

extern const char *const storage_names[];

/* After the first, in the order of H5D_chunk_index_t. */
enum chunk_index {
    INDEX_UNKNOWN,
    INDEX_BTREE1,
    INDEX_SINGLE,
    INDEX_IMPLICIT,
    INDEX_FIXED_ARRAY,
    INDEX_EXTENSIBLE_ARRAY,
    INDEX_BTREE2,
};

extern const char *const chunk_index_names[];

/* With the values of H5D_fill_time_t, H5D_fill_value_t and H5D_alloc_time_t. */
enum fill_time { FILL_AT_ALLOCATION, FILL_NEVER, FILL_IF_SET };

enum fill_value { FILL_UNDEFINED, FILL_DEFAULT, FILL_USER_DEFINED };

enum allocation_time { ALLOCATE_DEFAULT, ALLOCATE_EARLY, ALLOCATE_LATE, ALLOCATE_INCREMENTALLY };

struct fill {
    bool known; /* a trace has only layout.fills, and an inspection may leave it out */
    enum fill_time time;
    enum fill_value kind;
    enum allocation_time allocation;

    /* The user's value, of type.bytes in the dataset's own type. NULL if there is none, if it was
     * not asked for, or if it holds file addresses. */
    const void *value;
};

struct dataset {
    /* Where it is. All are NULL for a made-up one. */
    const char *file; /* as the user or the program named it */
    const char *path; /* of that file, absolute, where a profiled program opened it */
    const char *name;
    enum framework framework;
    unsigned netcdf_version; /* that created its file; 0 where that is not known */
    bool has_index;          /* it is a table, and PyTables has an index of it */

    enum storage storage;
    struct layout layout;
    struct shape max_shape; /* of rank 0 where it is not known, and then taken to be the shape */
    bool null_space;        /* it has no element, not even a scalar's one */
    struct datatype type;
    struct filters filters;
    struct fill fill;
    enum chunk_index index;
};

/* A contiguous dataset of bytes, with no shape yet. */
struct dataset dataset_plain(void);

/* Gives it all that tells where the other is. */
void dataset_take_place(struct dataset *dataset, const struct dataset *other);

/* These keep the layout and the storage in step with what they set. */
void dataset_set_type(struct dataset *dataset, const struct datatype *type);
void dataset_set_filters(struct dataset *dataset, const struct filters *filters);
void dataset_set_chunk(struct dataset *dataset, const struct shape *chunk);

/* Its shape, with the longest axis halved until a chunk fits any HDF5's default cache. */
struct shape dataset_default_chunk(const struct dataset *dataset);

/* Makes so many first axes unlimited, and the others fixed. */
void dataset_set_unlimited(struct dataset *dataset, unsigned axes);

bool dataset_is_unlimited(const struct dataset *dataset, unsigned axis);

/* Whether its data is one run of bytes, in this file or in others. */
bool dataset_is_contiguous(const struct dataset *dataset);

/* 1 for a scalar, 0 for a null dataspace. */
uint64_t dataset_elements(const struct dataset *dataset);

/* A hash of all that stays the same while a dataset exists: its layout but not its extent, its type
 * and its filters. */
uint64_t dataset_signature(const struct dataset *dataset);

/* The nearest that made-up data can come to a dataset: its shape and chunks, plain numbers or else
 * opaque bytes of its size, and filters_imitate's filters. */
int dataset_imitate(const struct dataset *real, struct arena *arena, struct dataset *imitation);

/* The description in a few dozen bytes, to keep or to hand to another process. Its file, path, name
 * and framework are left out. */
void dataset_pack(struct packer *packer, const struct dataset *dataset);

/* Reads it back, with its filters and fill value in the arena. Fails if the bytes run out. */
int dataset_unpack(struct cursor *cursor, struct arena *arena, struct dataset *dataset);

/* Both steps, for a tool that keeps very many. */
struct packed_dataset {
    const uint8_t *bytes;
    size_t size;
};

int dataset_keep(const struct dataset *dataset, struct arena *arena, struct packed_dataset *kept);

/* What packing leaves out stays as it is in `dataset`. */
int dataset_recall(struct packed_dataset kept, struct arena *arena, struct dataset *dataset);

#endif
