/* The dataset that chunk works on. One that has no file gets made-up values: a slow ramp with
 * noise, which compresses about as measurements do. */
#include "chunk/workload/workload.h"

#include "access/dataspace.h"
#include "app/named_dataset.h"
#include "base/arena.h"
#include "base/text.h"
#include "dataset/create.h"
#include "dataset/input.h"
#include "dataset/inspect.h"

#include <string.h>

#define BATCH_ELEMENTS 4096

/* Ramp and noise together stay below 128, so they fit every type. */
#define RAMP_STEP_ELEMENTS 64
#define RAMP_LEVELS 96
#define NOISE_LEVELS 32

/* In a type of several bytes, this carries the values into a second one. */
#define WIDE_TYPE_FACTOR 37

static uint64_t value_at(uint64_t index, uint64_t seed)
{
    return index / RAMP_STEP_ELEMENTS % RAMP_LEVELS + mix64(seed + index) % NOISE_LEVELS;
}

static int fill_numbers(hid_t type, uint64_t type_bytes, uint64_t seed, uint64_t count,
                        char *buffer)
{
    uint64_t factor = type_bytes > 1 ? WIDE_TYPE_FACTOR : 1;

    for (uint64_t done = 0; done < count; done += BATCH_ELEMENTS) {
        uint64_t values[BATCH_ELEMENTS];
        for (uint64_t i = 0; i < BATCH_ELEMENTS; i++)
            values[i] = value_at(done + i, seed) * factor;

        if (H5Tconvert(H5T_NATIVE_UINT64, type, BATCH_ELEMENTS, values, NULL, H5P_DEFAULT) < 0)
            return h5_fail("cannot make data");
        memcpy(buffer + done * type_bytes, values,
               min_u64(BATCH_ELEMENTS, count - done) * type_bytes);
    }
    return 0;
}

/* Fills a buffer with so many elements of the dataset's type. Fewer are the first of more. */
static int made_up_values(const struct dataset *dataset, uint64_t seed, uint64_t elements,
                          void *buffer)
{
    uint64_t element_bytes = dataset->layout.element_bytes;

    if (!datatype_is_number(&dataset->type))
        return fill_numbers(H5T_NATIVE_UINT8, 1, seed, elements * element_bytes, buffer);

    H5_AUTO hid_t type = create_type(&dataset->type);
    if (type < 0)
        return -1;
    return fill_numbers(type, element_bytes, seed, elements, buffer);
}

/* Writes all of a new dataset, and gives the bytes that it then takes. */
static int write_sample(const struct dataset *sample, hid_t id, const void *values, uint64_t *bytes)
{
    H5_AUTO hid_t type = create_type(&sample->type);
    if (type < 0 || H5Dwrite(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return h5_fail("cannot filter a chunk");

    *bytes = H5Dget_storage_size(id);
    if (*bytes == 0)
        return h5_fail("cannot filter a chunk");
    return 0;
}

int made_up_chunk_bytes(const struct dataset *dataset, uint64_t seed, const struct shape *chunk,
                        const struct shape *inside, uint64_t *bytes)
{
    ARENA_SCOPE;
    struct dataset sample = *dataset;
    sample.layout.shape = *inside;
    sample.layout.chunk = *chunk;

    H5_AUTO hid_t file = create_memory_file();
    if (file < 0)
        return -1;
    H5_AUTO hid_t id = create_dataset(&sample, file, "sample", NULL);
    if (id < 0)
        return -1;

    uint64_t elements = shape_elements(inside);
    void *values = arena_new(arena_current(), elements, sample.layout.element_bytes);
    if (!values || made_up_values(&sample, seed, elements, values))
        return -1;
    return write_sample(&sample, id, values, bytes);
}

/* Room for the chunks that one chunk of another shape is copied from. The slots are a prime. */
static const struct cache copying_cache = {.bytes = 256 * MIB, .slots = 65521, .w0 = USUAL_W0};

static int open_file(struct target *target)
{
    if (target->file_id <= 0)
        target->file_id = input_open(target->dataset.file, NULL);
    return target->file_id < 0 ? -1 : 0;
}

int target_from_file(struct target *target, const char *path, const char *name)
{
    struct dataset *dataset = &target->dataset;

    target->is_file = true;
    if (named_dataset_inspect(path, name, LIST_CHUNKED_IF_ANY, &target->file_id, dataset))
        return -1;
    target->is_being_written = input_is_being_written(target->file_id);

    if (dataset_imitate(dataset, arena_current(), &target->imitation))
        return -1;
    return target_use_default_cache(target);
}

/* The first that is there, and in chunks. */
static const struct virtual_mapping *usable_source(const struct virtual_mappings *mappings,
                                                   const struct dataset *virtual)
{
    for (const struct virtual_mapping *each = mappings->items;
         each < mappings->items + mappings->count; each++) {
        struct dataset source = virtual_source_of(each, virtual);
        H5_AUTO hid_t file = each->is_regular ? input_open(source.path, NULL) : H5I_INVALID_HID;
        H5_AUTO hid_t id = file < 0 ? H5I_INVALID_HID : H5Dopen2(file, source.name, H5P_DEFAULT);
        bool is_usable = id >= 0 &&
                         inspect_dataset(&linked_hdf5, id, 0, arena_current(), &source) == 0 &&
                         source.storage == STORAGE_CHUNKED;
        error_clear();
        if (is_usable)
            return each;
    }
    return NULL;
}

int target_follow_to_source(struct target *target, struct messages *messages)
{
    struct dataset virtual = target->dataset;
    if (virtual.storage != STORAGE_VIRTUAL)
        return 0;

    struct virtual_mappings mappings;
    H5_AUTO hid_t creation =
        target_borrow(target) ? H5I_INVALID_HID : H5Dget_create_plist(target->dataset_id);
    if (creation < 0 ||
        virtual_mappings_read(&linked_hdf5, creation, &virtual.layout.shape, &mappings))
        return h5_fail("cannot find the sources of '%s'", virtual.name);

    const struct virtual_mapping *mapping = usable_source(&mappings, &virtual);
    if (!mapping)
        return 0;

    struct dataset source = virtual_source_of(mapping, &virtual);
    target->dataset = (struct dataset){0};
    if (target_release(target) || target_from_file(target, source.path, source.name))
        return -1;

    target->virtual_part = mapping_part(mapping, &virtual.layout.shape);
    target->program.virtual_file = virtual.file;
    target->program.virtual_set = virtual_set_of(&mappings, &virtual, true);
    target->program.creates = !target->program.virtual_set;
    messages_note(
        messages,
        "'%s' is virtual. Its source '%s' in '%s' stands for all its sources, and gets its part "
        "of each window. Each source has a cache of its own.",
        virtual.name, source.name, source.path);
    return 0;
}

/* The axes that are longer than 1 pair up in their order. */
struct shape target_window(const struct target *target, const struct shape *given)
{
    const struct shape *part = &target->virtual_part, *shape = &target->dataset.layout.shape;
    if (part->rank != given->rank || part->rank == shape->rank)
        return *given;

    struct shape window = {.rank = shape->rank};
    for (unsigned i = 0, axis = 0; i < shape->rank; i++) {
        while (axis < part->rank && part->dim[axis] == 1)
            axis++;
        window.dim[i] = shape->dim[i] > 1 && axis < part->rank ? given->dim[axis++] : 1;
    }
    return window;
}

int target_use_default_cache(struct target *target)
{
    const struct dataset *dataset = &target->dataset;
    struct cache hdf5s;
    if (h5_default_cache(&hdf5s))
        return -1;

    target->default_cache = framework_default_cache(dataset, &hdf5s);
    return 0;
}

void target_use_cache(struct target *target, const struct cache *cache)
{
    target->default_cache = (struct default_cache){.usual = *cache, .most = *cache};
}

void target_from_made_up(struct target *target, const struct dataset *dataset)
{
    target->dataset = *dataset;
    target->imitation = *dataset;
}

static const char *uncached_reason(const struct dataset *dataset)
{
    if (dataset_elements(dataset) == 0)
        return "is empty: it has no elements to read";
    if (dataset->layout.shape.rank == 0)
        return "is a scalar: one value, which cannot be chunked";

    switch (dataset->storage) {
    case STORAGE_COMPACT:
        return "is compact: its data lies in its header, and is read once with it as metadata";
    case STORAGE_CONTIGUOUS:
        return "is contiguous: it has no chunks, and small reads go through HDF5's 64 KiB sieve "
               "buffer instead";
    case STORAGE_VIRTUAL:
        return "is virtual, and none of its sources is there and in chunks";
    case STORAGE_EXTERNAL:
        return "is stored unchunked in external files";
    case STORAGE_CHUNKED:
        break;
    }
    return NULL;
}

const char *target_why_uncached(const struct target *target)
{
    const char *reason = uncached_reason(&target->dataset);
    if (!reason)
        return NULL;

    return text_format("The chunk cache does not apply, because '%s' %s.", target->dataset.name,
                       reason);
}

int target_borrow(struct target *target)
{
    if (target->dataset_id > 0)
        return 0;

    H5_AUTO hid_t access = h5_cache_list(&copying_cache);
    if (access < 0 || open_file(target))
        return -1;

    target->dataset_id = H5Dopen2(target->file_id, target->dataset.name, access);
    if (target->dataset_id < 0)
        return h5_fail("cannot open '%s' in '%s'", target->dataset.name, target->dataset.file);
    return 0;
}

int target_release(struct target *target)
{
    return H5_CLOSE(&target->dataset_id, &target->file_id);
}

int target_values(struct target *target, const struct selection *selection, void *buffer)
{
    if (!target->is_file)
        return made_up_values(&target->imitation, target->seed, selection->elements, buffer);
    if (target_borrow(target))
        return -1;

    struct shape packed = selection_shape(selection);
    H5_AUTO hid_t type = H5Dget_type(target->dataset_id);
    H5_AUTO hid_t file_space = H5Dget_space(target->dataset_id);
    H5_AUTO hid_t memory_space = h5_space(&packed);
    if (type < 0 || file_space < 0 || memory_space < 0)
        return h5_fail("cannot read '%s'", target->dataset.name);

    if (h5_select(file_space, selection) ||
        H5Dread(target->dataset_id, type, memory_space, file_space, H5P_DEFAULT, buffer) < 0)
        return h5_fail("cannot read '%s'", target->dataset.name);
    return 0;
}

void target_close(struct target *target)
{
    (void)target_release(target);
    map_free(&target->filtered_sizes);
}
