/* What HDF5 can tell of a dataset without touching its data. Only questions that cannot fail are
 * put. */
#include "datasets.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILL_AT_ALLOCATION = 0,
    FILL_IF_SET = 2,
    FILL_UNDEFINED = 0,
    ALLOCATE_EARLY = 1,
    ORDER_BIG = 1,
    SIGN_NONE = 0,
    FILTER_GZIP = 1,
    DONT_FILTER_EDGES = 2
};

uint64_t describe_extent(const struct library *library, hid_t id, struct shape *shape)
{
    hid_t space = library->H5Dget_space(id);
    int rank = space < 0 ? 0 : library->H5Sget_simple_extent_dims(space, shape->dim, NULL);
    int64_t elements = space < 0 ? 0 : library->H5Sget_simple_extent_npoints(space);
    shape->rank = rank < 0 ? 0 : (unsigned)rank;
    if (space >= 0)
        (void)library->H5Sclose(space);
    return elements < 0 ? 0 : (uint64_t)elements;
}

void describe_type(const struct library *library, hid_t type, char name[static 24])
{
    int class = library->H5Tget_class(type);
    unsigned bytes = (unsigned)library->H5Tget_size(type);
    if (class != CLASS_INTEGER && class != CLASS_FLOAT)
        snprintf(name, 24, "%s", class == CLASS_STRING ? "string" : "composite");
    else
        snprintf(name, 24, "%s%c%u",
                 bytes > 1 && library->H5Tget_order(type) == ORDER_BIG ? ">" : "",
                 class == CLASS_FLOAT                      ? 'f'
                 : library->H5Tget_sign(type) == SIGN_NONE ? 'u'
                                                           : 'i',
                 8 * bytes);
}

void describe_cache(const struct library *library, hid_t id, struct cache *cache)
{
    size_t slots = 0, bytes = 0;
    hid_t access = library->H5Dget_access_plist(id);
    *cache = (struct cache){0};
    if (access < 0)
        return;
    if (library->H5Pget_chunk_cache(access, &slots, &bytes, &cache->w0) >= 0)
        *cache = (struct cache){min_u64(bytes, MAX_SIZE), min_u64(slots, MAX_SLOTS), cache->w0};
    (void)library->H5Pclose(access);
}

static void describe_chunks(const struct library *library, hid_t creation,
                            struct dataset_tally *tally)
{
    static const char *const names[] = {"none", "gzip", "shuffle",    "fletcher32",
                                        "szip", "nbit", "scaleoffset"};
    struct layout *layout = &tally->layout;
    int rank = library->H5Pget_chunk(creation, MAX_RANK, layout->chunk.dim),
        filters = library->H5Pget_nfilters(creation), when, value;
    unsigned options, level = 0;
    layout->chunk.rank = rank < 0 ? 0 : (unsigned)rank;
    layout->filtered = filters > 0;
    layout->raw_edges =
        library->H5Pget_chunk_opts(creation, &options) >= 0 && (options & DONT_FILTER_EDGES);
    layout->fills =
        library->H5Pget_fill_time(creation, &when) >= 0 &&
        library->H5Pfill_value_defined(creation, &value) >= 0 &&
        (when == FILL_AT_ALLOCATION || (when == FILL_IF_SET && value != FILL_UNDEFINED));
    tally->flags |= (layout->filtered ? DATASET_FILTERED : 0U) |
                    (layout->raw_edges ? DATASET_RAW_EDGES : 0U) |
                    (layout->fills ? DATASET_FILLS : 0U);
    for (int i = 0; i < filters; i++) {
        int id = library->H5Pget_filter2(creation, (unsigned)i, &(unsigned){0}, &(size_t){1},
                                         &level, 0, NULL, NULL);
        size_t used = i ? strlen(tally->filter) : 0;
        struct label name = id == FILTER_GZIP              ? label_format("gzip:%u", level)
                            : (size_t)id < COUNT_OF(names) ? label_format("%s", names[id])
                                                           : label_format("%d", id);
        snprintf(tally->filter + used, sizeof tally->filter - used, "%s%.20s", i ? "+" : "",
                 name.text);
    }
}

void describe_dataset(const struct library *library, hid_t id, struct dataset_tally *tally,
                      bool *allocated_early)
{
    hid_t type = library->H5Dget_type(id), creation = library->H5Dget_create_plist(id);
    int when = 0;
    if (library->H5Fget_name(id, tally->file, sizeof tally->file) < 0)
        tally->file[0] = '\0';
    if (library->H5Iget_name(id, tally->name, sizeof tally->name) <= 0)
        snprintf(tally->name, sizeof tally->name, "(anonymous)");
    char *path = realpath(tally->file, NULL);
    snprintf(tally->path, sizeof tally->path, "%s", path ? path : "");
    free(path);
    snprintf(tally->filter, sizeof tally->filter, "none");
    tally->hdf5_major = library->version[0];
    tally->layout.element_bytes = 1;
    if (type >= 0) {
        int class = library->H5Tget_class(type);
        bool heap =
            class == CLASS_VLEN || (class == CLASS_STRING && library->H5Tis_variable_str(type) > 0);
        tally->layout.element_bytes = heap ? 16 : max_u64(1, library->H5Tget_size(type));
        tally->flags |=
            heap || library->H5Tdetect_class(type, CLASS_VLEN) > 0 ? DATASET_VARIABLE : 0U;
        describe_type(library, type, tally->type);
        (void)library->H5Tclose(type);
    }
    if (creation >= 0) {
        tally->storage = (unsigned)library->H5Pget_layout(creation);
        if (tally->storage == LAYOUT_CHUNKED)
            describe_chunks(library, creation, tally);
        (void)library->H5Pget_alloc_time(creation, &when);
        (void)library->H5Pclose(creation);
    }
    *allocated_early = when == ALLOCATE_EARLY;
}
