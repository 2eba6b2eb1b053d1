#include "rewrite/filter_trial.h"

#include "dataset/create.h"
#include "gauge/gauge.h"

#include <string.h>

struct trying {
    const struct sample *sample;
    const struct filters *filters;
    struct buffer spare;

    struct coder coder;
    hid_t id, type; /* of a dataset with the sample's chunks along its first axis; or 0 */

    /* Sums over the chunks so far. */
    double stored_bytes, write_ns, read_ns;
};

int filters_for_coder(const struct filters *filters, uint64_t element_bytes, struct arena *arena,
                      struct filters *completed)
{
    struct filter *items = arena_new(arena, filters->count, sizeof *items);
    if (!items)
        return -1;

    for (size_t i = 0; i < filters->count; i++) {
        items[i] = filters->items[i];
        if (items[i].id == FILTER_SHUFFLE &&
            filter_set_parameter(&items[i], 0, (unsigned)element_bytes, arena))
            return -1;
    }

    *completed = (struct filters){items, filters->count};
    return 0;
}

static int try_with_coder(struct trying *trying, struct span plain, struct span *back)
{
    *back = plain;
    uint64_t begun_ns = gauge_tic();
    if (coder_encode(&trying->coder, trying->filters, back))
        return -1;
    trying->write_ns += (double)gauge_toc(begun_ns);
    trying->stored_bytes += (double)back->size;

    uint8_t *stored = buffer_renew(&trying->spare, back->size);
    if (!stored)
        return -1;
    back->bytes = memcpy(stored, back->bytes, back->size);

    begun_ns = gauge_tic();
    int result = coder_decode(&trying->coder, trying->filters, 0, plain.size, back);
    trying->read_ns += (double)gauge_toc(begun_ns);
    return result;
}

/* With no cache, the filters run within the calls. */
static int try_with_hdf5(struct trying *trying, size_t index, struct span plain, struct span *back)
{
    struct box box = {.size = trying->sample->chunk};
    box.start[0] = index * box.size.dim[0];

    uint8_t *read = buffer_renew(&trying->spare, plain.size);
    H5_AUTO hid_t in_file = store_select(trying->id, &box);
    H5_AUTO hid_t in_memory = h5_space(&box.size);
    if (!read || in_file < 0 || in_memory < 0)
        return -1;
    memset(read, 0, plain.size); /* so that its pages are there */

    uint64_t begun_ns = gauge_tic();
    if (H5Dwrite(trying->id, trying->type, in_memory, in_file, H5P_DEFAULT, plain.bytes) < 0)
        return h5_fail("cannot write a sample");
    trying->write_ns += (double)gauge_toc(begun_ns);

    begun_ns = gauge_tic();
    if (H5Dread(trying->id, trying->type, in_memory, in_file, H5P_DEFAULT, read) < 0)
        return h5_fail("cannot read a sample back");
    trying->read_ns += (double)gauge_toc(begun_ns);

    *back = (struct span){read, plain.size};
    return 0;
}

static int try_chunks(struct trying *trying, double limit_s, struct filter_trial *trial)
{
    const struct sample *sample = trying->sample;
    double tried_weight = 0;
    size_t tried = 0;

    for (; tried < sample->count && trying->write_ns + trying->read_ns < limit_s * NS_PER_S;
         tried++) {
        struct span plain = sample_chunk(sample, tried);
        struct span back = plain;
        if (trying->id > 0 ? try_with_hdf5(trying, tried, plain, &back)
                           : try_with_coder(trying, plain, &back))
            return -1;

        if (memcmp(back.bytes, plain.bytes, plain.size) != 0)
            return fail("%s is lossy: it does not give back the values that it was given",
                        filters_text(trying->filters));
        tried_weight += sample->weights[tried];
    }
    if (trying->id > 0)
        trying->stored_bytes = (double)H5Dget_storage_size(trying->id);

    double weight = 0;
    for (size_t i = 0; i < sample->count; i++)
        weight += sample->weights[i];

    double tried_bytes = (double)(tried * sample->chunk_bytes);
    *trial = (struct filter_trial){
        .stored_bytes = trying->stored_bytes * weight / tried_weight * sample->stored_scale,
        .write_byte_s = trying->write_ns / NS_PER_S / tried_bytes,
        .read_byte_s = trying->read_ns / NS_PER_S / tried_bytes,
        .tried_bytes = tried * sample->chunk_bytes,
    };
    return 0;
}

static int create_trial_dataset(struct trying *trying, hid_t file)
{
    const struct shape *chunk = &trying->sample->chunk;
    struct shape shape = *chunk;
    shape.dim[0] *= trying->sample->count;

    H5_AUTO hid_t access = h5_cache_list(&(struct cache){0});
    H5_AUTO hid_t space = h5_space(&shape);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    trying->type = H5Tcopy(trying->sample->source->type);
    if (access < 0 || space < 0 || creation < 0 || trying->type < 0 ||
        H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim) < 0)
        return h5_fail("cannot describe a sample");
    if (create_check_filters(trying->filters) || create_set_filters(creation, trying->filters))
        return -1;

    trying->id = H5Dcreate_anon(file, trying->type, space, creation, access);
    return trying->id < 0 ? h5_fail("cannot use %s on it", filters_text(trying->filters)) : 0;
}

int filter_trial_run(const struct sample *sample, const struct filters *filters,
                     enum trial_path path, double limit_s, struct filter_trial *trial)
{
    ARENA_SCOPE;
    struct filters completed;
    if (filters_for_coder(filters, sample->pieces.layout.element_bytes, arena_current(),
                          &completed))
        return -1;

    struct trying trying = {.sample = sample, .filters = &completed};
    H5_AUTO hid_t file = H5I_INVALID_HID;
    int result = 0;
    if (path == AS_PROGRAMS_DO || !coder_handles(&completed)) {
        file = create_memory_file();
        result = file < 0 ? -1 : create_trial_dataset(&trying, file);
    }
    if (result == 0)
        result = try_chunks(&trying, limit_s, trial);

    result |= h5_close(&trying.id);
    result |= h5_close(&trying.type);
    coder_free(&trying.coder);
    buffer_free(&trying.spare);
    return result;
}
