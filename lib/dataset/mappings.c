#include "dataset/mappings.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define CANNOT_READ "cannot read a virtual mapping"

enum { SELECTS_HYPERSLABS = 2, SELECTS_ALL = 3 }; /* of H5S_sel_type */

typedef ssize_t (*name_getter)(hid_t creation, size_t which, char *name, size_t size);

const char *virtual_name_in_series(const char *stored, uint64_t number)
{
    const char *name = "";

    for (const char *mark; (mark = strchr(stored, '%')) && mark[1]; stored = mark + 2) {
        struct label part =
            mark[1] == 'b' ? label_format("%zu", number) : label_format("%c", mark[1]);
        name = text_format("%s%.*s%s", name, (int)(mark - stored), stored, part.text);
    }
    return text_format("%s%s", name, stored);
}

const char *virtual_name_stored(const char *name)
{
    const char *stored = "";

    for (const char *mark; (mark = strchr(name, '%')); name = mark + 1)
        stored = text_format("%s%.*s%%%%", stored, (int)(mark - name), name);
    return text_format("%s%s", stored, name);
}

bool virtual_names_series(const char *stored)
{
    return strchr(stored, '%') &&
           strcmp(virtual_name_in_series(stored, 0), virtual_name_in_series(stored, 1)) != 0;
}

static const char *get_name(name_getter get, hid_t creation, size_t which)
{
    ssize_t length = get(creation, which, NULL, 0);
    char *name = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);

    return name && get(creation, which, name, (size_t)length + 1) >= 0 ? name : NULL;
}

static void spell_names(struct virtual_mapping *mapping, struct arena *arena)
{
    mapping->file = arena_text(arena, virtual_name_in_series(mapping->file_pattern, 0));
    mapping->name = arena_text(arena, virtual_name_in_series(mapping->name_pattern, 0));
    mapping->is_series =
        virtual_names_series(mapping->file_pattern) || virtual_names_series(mapping->name_pattern);
}

int virtual_mapping_names(const struct hdf5_calls *calls, hid_t creation, size_t which,
                          struct virtual_mapping *mapping)
{
    mapping->file_pattern = get_name(calls->H5Pget_virtual_filename, creation, which);
    mapping->name_pattern =
        mapping->file_pattern ? get_name(calls->H5Pget_virtual_dsetname, creation, which) : NULL;
    if (!mapping->name_pattern)
        return call_failed(calls, CANNOT_READ);

    spell_names(mapping, arena_current());
    return 0;
}

int slab_read(const struct hdf5_calls *calls, hid_t space, struct slab *slab)
{
    int kind = calls->H5Sget_select_type(space);
    slab->rank = 0;
    if (kind == SELECTS_ALL)
        return 1;
    if (kind != SELECTS_HYPERSLABS || calls->H5Sis_regular_hyperslab(space) <= 0)
        return 0;

    int rank = calls->H5Sget_simple_extent_dims(space, NULL, NULL);
    if (rank < 0 || calls->H5Sget_regular_hyperslab(space, slab->start, slab->stride, slab->count,
                                                    slab->block) < 0)
        return call_failed(calls, CANNOT_READ);

    slab->rank = (unsigned)rank;
    return 1;
}

/* The same, and closes the space. */
static int take_slab(const struct hdf5_calls *calls, hid_t space, struct slab *slab)
{
    if (space < 0)
        return call_failed(calls, CANNOT_READ);

    int is_regular = slab_read(calls, space, slab);
    return calls->H5Sclose(space) < 0 ? call_failed(calls, CANNOT_READ) : is_regular;
}

/* Each block along the unlimited axis is another source's. */
static void keep_first_block(struct virtual_mapping *mapping, const struct shape *shape)
{
    struct slab *here = &mapping->here;

    for (unsigned i = 0; i < min_u64(here->rank, shape->rank); i++) {
        if (here->count[i] != UINT64_MAX)
            continue;

        here->count[i] = 1;
        mapping->series_length = max_u64(1, shape->dim[i] / max_u64(1, here->stride[i]));
    }
}

static int read_mapping(const struct hdf5_calls *calls, hid_t creation, const struct shape *shape,
                        size_t which, struct virtual_mapping *mapping)
{
    if (virtual_mapping_names(calls, creation, which, mapping))
        return -1;

    int is_regular =
        take_slab(calls, calls->H5Pget_virtual_vspace(creation, which), &mapping->here);
    if (is_regular > 0)
        is_regular =
            take_slab(calls, calls->H5Pget_virtual_srcspace(creation, which), &mapping->in_source);

    mapping->is_regular = is_regular > 0;
    mapping->series_length = 1;
    if (mapping->is_regular && mapping->is_series)
        keep_first_block(mapping, shape);
    return is_regular < 0 ? -1 : 0;
}

int virtual_mappings_read(const struct hdf5_calls *calls, hid_t creation, const struct shape *shape,
                          struct virtual_mappings *mappings)
{
    if (calls->H5Pget_virtual_count(creation, &mappings->all) < 0)
        return call_failed(calls, "cannot count the sources");

    mappings->count = min_u64(mappings->all, MOST_MAPPINGS);
    mappings->items = arena_new(arena_current(), mappings->count, sizeof *mappings->items);
    for (size_t i = 0; mappings->items && i < mappings->count; i++)
        if (read_mapping(calls, creation, shape, i, &mappings->items[i]))
            return -1;
    return mappings->items ? 0 : -1;
}

static void pack_text(struct packer *packer, const char *text)
{
    pack_number(packer, strlen(text) + 1);
    pack_bytes(packer, text, strlen(text) + 1);
}

static void pack_slab(struct packer *packer, const struct slab *slab)
{
    pack_number(packer, slab->rank);

    for (unsigned i = 0; i < slab->rank; i++) {
        pack_number(packer, slab->start[i]);
        pack_number(packer, slab->stride[i]);
        pack_number(packer, slab->count[i]);
        pack_number(packer, slab->block[i]);
    }
}

void virtual_mappings_pack(struct packer *packer, const struct virtual_mappings *mappings)
{
    pack_number(packer, mappings->all);
    pack_number(packer, mappings->count);

    for (const struct virtual_mapping *each = mappings->items;
         each < mappings->items + mappings->count; each++) {
        pack_text(packer, each->file_pattern);
        pack_text(packer, each->name_pattern);
        pack_number(packer, each->is_regular);
        pack_number(packer, each->series_length);
        pack_slab(packer, &each->here);
        pack_slab(packer, &each->in_source);
    }
}

static void unpack_slab(struct cursor *cursor, struct slab *slab)
{
    slab->rank = (unsigned)take_number(cursor, MAX_RANK);

    for (unsigned i = 0; i < slab->rank; i++) {
        slab->start[i] = take_number(cursor, UINT64_MAX);
        slab->stride[i] = take_number(cursor, UINT64_MAX);
        slab->count[i] = take_number(cursor, UINT64_MAX);
        slab->block[i] = take_number(cursor, UINT64_MAX);
    }
}

int virtual_mappings_unpack(struct cursor *cursor, struct arena *arena,
                            struct virtual_mappings *mappings)
{
    mappings->all = take_number(cursor, SIZE_MAX);
    mappings->count = take_number(cursor, MOST_MAPPINGS);
    mappings->items = arena_new(arena, mappings->count, sizeof *mappings->items);

    for (size_t i = 0; mappings->items && i < mappings->count && !cursor->bad; i++) {
        struct virtual_mapping *each = &mappings->items[i];
        each->file_pattern = unpack_bytes(cursor, take_number(cursor, UINT32_MAX), arena);
        each->name_pattern = unpack_bytes(cursor, take_number(cursor, UINT32_MAX), arena);
        each->is_regular = take_number(cursor, 1);
        each->series_length = take_number(cursor, UINT64_MAX);
        unpack_slab(cursor, &each->here);
        unpack_slab(cursor, &each->in_source);
        if (!cursor->bad)
            spell_names(each, arena);
    }
    return mappings->items && !cursor->bad ? 0 : fail("the record of a virtual dataset is damaged");
}

const char *virtual_source_path(const char *file, const char *virtual_path)
{
    if (strcmp(file, ".") == 0)
        return virtual_path;
    if (*file == '/' && access(file, F_OK) == 0)
        return file;

    const char *name = *file == '/' ? strrchr(file, '/') + 1 : file;
    const char *slash = strrchr(virtual_path, '/');
    int folder_length = slash ? (int)(slash + 1 - virtual_path) : 0;
    const char *beside = text_format("%.*s%s", folder_length, virtual_path, name);
    return access(beside, F_OK) == 0 ? beside : name;
}

struct dataset virtual_source_of(const struct virtual_mapping *mapping,
                                 const struct dataset *virtual)
{
    return (struct dataset){
        .file = strcmp(mapping->file, ".") == 0 ? virtual->file : mapping->file,
        .path = virtual_source_path(mapping->file, virtual->path ? virtual->path : virtual->file),
        .name = text_format("%s%s", *mapping->name == '/' ? "" : "/", mapping->name),
    };
}

struct shape mapping_part(const struct virtual_mapping *mapping, const struct shape *virtual_shape)
{
    struct shape part = *virtual_shape;

    for (unsigned i = 0; i < min_u64(part.rank, mapping->here.rank); i++)
        part.dim[i] =
            min_u64(part.dim[i], capped_product(mapping->here.count[i], mapping->here.block[i]));
    return part;
}
