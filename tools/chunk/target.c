#include "target.h"

#include "access/dataspace.h"
#include "app/output.h"
#include "base/memory.h"

#include "dataset/footprint.h"

#include <limits.h>
#include <string.h>

#define CANDIDATES_SHOWN 20
#define LARGEST_SAMPLE (32 * MIB)

struct candidates {
    struct walk walk;
    struct arena *arena;
    const char *list[2];
    size_t count[2]; /* chunked, and other */
};

static int add_candidate(struct walk *walk, const char *path, hid_t object)
{
    struct candidates *candidates = (struct candidates *)walk;
    struct dataset description = {0};
    if (object > 0 && H5Iget_type(object) == H5I_DATASET &&
        !inspect_dataset(&linked_hdf5, object, 0, arena_current(), &description)) {
        size_t kind = description.storage != STORAGE_CHUNKED;
        if (candidates->count[kind]++ < CANDIDATES_SHOWN)
            candidates->list[kind] = arena_text(
                candidates->arena,
                text_join(candidates->list[kind], ", ",
                          kind ? path
                               : text_format("%s (%s)", path,
                                             label_shape(&description.layout.shape, "x").text)));
    }
    if (error_is_hdf5s())
        error_clear();
    return error_status() ? -1 : 0;
}

static int list_candidates(const struct target *target, const char *name)
{
    struct candidates candidates = {{.visit = add_candidate}, arena_current(), {"", ""}, {0}};
    if (input_walk(target->file, &candidates.walk))
        return -1;
    size_t kind = !candidates.count[0], count = candidates.count[kind];
    const char *problem =
        name ? text_format("'%s' has no dataset '%s'", target->description.file, name)
             : text_format("choose a dataset of '%s'", target->description.file);
    if (!count)
        return fail_usage("--dataset: '%s' has no datasets", target->description.file);
    return fail_usage(
        "--dataset: %s; %s: %s%s", problem,
        kind ? "none is chunked, but it has" : "its chunked ones are", candidates.list[kind],
        count > CANDIDATES_SHOWN
            ? text_format(" and %zu more, which overhead --file lists", count - CANDIDATES_SHOWN)
            : "");
}

int target_borrow(struct target *target)
{
    if (target->dataset > 0)
        return 0;
    /* Room for the chunks that one chunk of another shape is copied from. */
    H5_AUTO hid_t access = h5_cache_list(&(struct cache){256 * MIB, 65521, 0.75});
    if (access < 0 ||
        (target->file <= 0 && (target->file = input_open(target->description.file, NULL)) < 0))
        return -1;
    target->dataset = H5Dopen2(target->file, target->description.name, access);
    return target->dataset < 0 ? h5_fail("cannot open '%s' in '%s'", target->description.name,
                                         target->description.file)
                               : 0;
}

int target_release(struct target *target)
{
    int result = h5_close(&target->dataset);
    return h5_close(&target->file) | result;
}

void target_close(struct target *target)
{
    (void)target_release(target);
    map_free(&target->made_sizes);
}

/* Behind an external link, advice is for the file that holds the dataset. */
static int follow_link(struct target *target, hid_t dataset)
{
    char file[PATH_MAX], name[PATH_MAX];
    if (H5Fget_name(dataset, file, sizeof file) < 0)
        return h5_fail("cannot tell which file holds '%s'", target->description.name);
    if (!strcmp(file, target->description.file))
        return 0;
    if (H5Iget_name(dataset, name, sizeof name) <= 0)
        return h5_fail("cannot follow the link '%s'", target->description.name);
    target->description.file = text_format("%s", file);
    target->description.name = text_format("%s", name);
    output_protect(file);
    return h5_close(&target->file) ||
                   (target->file = input_open(target->description.file, NULL)) < 0
               ? -1
               : 0;
}

int target_from_file(struct target *target, const char *path, const char *name)
{
    target->is_file = true;
    target->description.file = path;
    target->description.name = !name || *name == '/' ? name : text_format("/%s", name);
    if ((target->file = input_open(path, NULL)) < 0)
        return -1;
    H5_AUTO hid_t object =
        name ? H5Oopen(target->file, target->description.name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (name && object < 0) {
        h5_record("cannot open '%s' in '%s'", name, path);
        if (!error_is_hdf5s() ||
            H5Oexists_by_name(target->file, target->description.name, H5P_DEFAULT) > 0)
            return -1;
        error_clear();
    }
    if (object < 0 || H5Iget_type(object) != H5I_DATASET)
        return list_candidates(target, name);
    if (follow_link(target, object) ||
        inspect_dataset(&linked_hdf5, object, INSPECT_ALL, arena_current(), &target->description))
        return -1;

    target->description.netcdf = input_is_netcdf(target->file);
    /* The nearest that made-up data can come, for timing the filters. */
    if (dataset_imitate(&target->description, arena_current(), &target->spec))
        return -1;
    return h5_default_cache(&target->cache);
}

void target_from_spec(struct target *target, const struct dataset *spec)
{
    target->spec = *spec;
    target->description = *spec;
}

const char *target_exemption(const struct target *target)
{
    const struct dataset *description = &target->description;
    static const char *const reasons[] = {
        [STORAGE_COMPACT] =
            "is compact: its data lies in its header, and is read once with it as metadata",
        [STORAGE_CONTIGUOUS] = "is contiguous: it has no chunks, and small reads go through HDF5's "
                               "64 KiB sieve buffer instead",
        [STORAGE_VIRTUAL] =
            "is virtual: it has no chunks of its own, and each source dataset has its own "
            "cache; give one of those",
        [STORAGE_EXTERNAL] = "is stored unchunked in external files"};
    const char *reason = !dataset_elements(description) ? "is empty: it has no elements to read"
                         : !description->layout.shape.rank
                             ? "is a scalar: one value, which cannot be chunked"
                             : reasons[description->storage];
    return reason ? text_format("The chunk cache does not apply, because '%s' %s.",
                                target->description.name, reason)
                  : NULL;
}

/* A slow ramp with noise, which compresses about as measurements do. */
static int make_values(const struct target *target, uint64_t elements, void *buffer)
{
    enum { BATCH = 4096 };

    uint64_t size = target->description.layout.element_bytes, values[BATCH];
    bool opaque = !datatype_is_number(&target->spec.type);
    H5_AUTO hid_t type = create_type(&target->spec.type);
    if (opaque) {
        elements *= size;
        size = 1;
    }
    for (uint64_t done = 0; done < elements; done += BATCH) {
        for (uint64_t i = 0; i < BATCH; i++)
            values[i] =
                ((done + i) / 64 % 96 + mix64(target->seed + done + i) % 32) * (size > 1 ? 37 : 1);
        if (H5Tconvert(H5T_NATIVE_UINT64, opaque ? H5T_NATIVE_UINT8 : type, BATCH, values, NULL,
                       H5P_DEFAULT) < 0)
            return h5_fail("cannot make data");
        memcpy((char *)buffer + done * size, values, min_u64(BATCH, elements - done) * size);
    }
    return 0;
}

int target_values(struct target *target, const struct selection *selection, void *buffer)
{
    if (!target->is_file)
        return make_values(target, selection->elements, buffer);
    if (target_borrow(target))
        return -1;
    struct shape packed = selection_shape(selection);
    H5_AUTO hid_t type = H5Dget_type(target->dataset), space = H5Dget_space(target->dataset),
                  memory = h5_space(&packed);
    if (type < 0 || space < 0 || memory < 0 || h5_select(space, selection) ||
        H5Dread(target->dataset, type, memory, space, H5P_DEFAULT, buffer) < 0)
        return h5_fail("cannot read '%s'", target->description.name);
    return 0;
}

/* Filters one made-up chunk in memory. Every chunk holds the same values, cut off at the dataset's
 * edges. */
static int filter_sample(const struct target *target, const struct shape *chunk,
                         const struct shape *inside, uint64_t *bytes)
{
    struct dataset spec = target->spec;
    spec.layout.shape = *inside;
    spec.layout.chunk = *chunk;
    H5_AUTO hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The driver would load a file of this name, but none can exist. */
    H5_AUTO hid_t file = access < 0 || H5Pset_fapl_core(access, MIB, false) < 0
                             ? -1
                             : H5Fcreate("/dev/null/sample", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (file < 0)
        return h5_fail("cannot make a file in memory");
    H5_AUTO hid_t dataset = create_dataset(&spec, file, "sample", NULL);
    H5_AUTO hid_t type = create_type(&spec.type);
    void *buffer =
        dataset < 0 ? NULL
                    : memory_new(shape_elements(inside), target->description.layout.element_bytes);
    int result = !buffer || make_values(target, shape_elements(inside), buffer) ? -1 : 0;
    if (!result && (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer) < 0 ||
                    !(*bytes = H5Dget_storage_size(dataset))))
        result = h5_fail("cannot filter a chunk");
    free(buffer);
    return result;
}

static int made_size(void *context, const uint64_t *at, uint64_t *bytes)
{
    struct target *target = context;
    const struct layout *layout = &target->description.layout;
    struct shape inside = layout->chunk;
    uint64_t partial = 0;
    for (unsigned i = 0; i < inside.rank; i++) {
        inside.dim[i] = layout_inside(layout, i, at[i]);
        partial = partial << 1 | (inside.dim[i] < layout->chunk.dim[i]);
    }
    uint64_t *known = map_at(&target->made_sizes, partial);
    if (!known || (!*known && filter_sample(target, &layout->chunk, &inside, known)))
        return -1;
    *bytes = *known;
    return 0;
}

static int survey_made(struct target *target)
{
    const struct layout *layout = &target->description.layout;
    struct shape sample = {1, {MIB / layout->element_bytes + 1}};
    uint64_t bytes = 0;
    if (!layout->filtered)
        return 0;
    if (create_check_filters(&target->spec.filters)) {
        error_clear();
        return 0;
    } /* sizes are then marked as estimates */
    if (layout_chunk_bytes(layout) > LARGEST_SAMPLE
            ? filter_sample(target, &sample, &sample, &bytes)
            : made_size(target, (uint64_t[MAX_RANK]){0}, &bytes))
        return -1;
    target->stored.bytes = layout_chunk_bytes(layout) > LARGEST_SAMPLE ? NULL : made_size;
    target->stored.size_ratio =
        (double)bytes / (double)(target->stored.bytes ? layout_chunk_bytes(layout)
                                                      : sample.dim[0] * layout->element_bytes);
    return 0;
}

static int file_size(void *context, const uint64_t *at, uint64_t *bytes)
{
    struct target *target = context;
    return target_borrow(target)
               ? -1
               : h5_stored_bytes(target->dataset, &target->description.layout, at, bytes);
}

static int survey_file(struct target *target)
{
    const struct layout *layout = &target->description.layout;
    struct footprint allocation;
    if (target_borrow(target) ||
        footprint_measure(target->dataset, &target->description, &allocation))
        return -1;
    target->stored.bytes = file_size;
    target->stored.fraction = (double)allocation.chunks / (double)layout_chunks(layout);
    target->stored.extent = !allocation.chunks                          ? STORED_NONE
                            : allocation.chunks < layout_chunks(layout) ? STORED_SOME
                                                                        : STORED_ALL;
    if (allocation.chunks)
        target->stored.size_ratio = (double)allocation.stored_bytes / (double)allocation.chunks /
                                    (double)layout_chunk_bytes(layout);
    return 0;
}

int target_survey(struct target *target, bool fresh)
{
    target->stored = (struct stored_chunks){.size_ratio = 1, .context = target};
    int result = target->is_file ? survey_file(target) : survey_made(target);
    if (fresh)
        target->stored.extent = STORED_NONE;
    target->program.creates = fresh;
    return result;
}
