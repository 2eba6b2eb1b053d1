#include "rewrite/filter_trial.h"

#include "dataset/create.h"
#include "dataset/plugin_guard.h"
#include "gauge/gauge.h"
#include "rewrite/size_tally.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define BYTES_FOR_EFFORT MIB

struct trying {
    const struct sample *sample;
    const struct filters *filters;
    struct buffer spare;

    struct coder coder;

    /* Of a dataset of one chunk, or 0. Each is written over the last, or the file's growth in
     * memory would be timed too. */
    hid_t id, type;

    /* Sums over the chunks so far. */
    double stored_bytes, write_ns, read_ns;
    struct size_tally sizes;
};

struct moment {
    uint64_t elapsed_ns;
    clock_t processor;
};

static struct moment moment_now(void)
{
    clock_t processor = clock();

    return (struct moment){gauge_tic(), processor};
}

/* On a busy machine, one wait for a core is longer than a whole chunk takes, and processor time
 * leaves that out. For a filter that has threads, the elapsed time is the lesser. */
static double working_ns_since(struct moment begun)
{
    double elapsed_ns = (double)gauge_toc(begun.elapsed_ns);

    return fmin(elapsed_ns, (double)(clock() + 1 - begun.processor) / CLOCKS_PER_SEC * NS_PER_S);
}

static int try_with_coder(struct trying *trying, struct span plain, struct span *back)
{
    uint32_t skipped;
    *back = plain;
    struct moment begun = moment_now();
    if (coder_encode(&trying->coder, trying->filters, back, &skipped))
        return -1;
    trying->write_ns += working_ns_since(begun);
    trying->stored_bytes += (double)back->size;

    uint8_t *stored = buffer_renew(&trying->spare, back->size);
    if (!stored)
        return -1;
    back->bytes = memcpy(stored, back->bytes, back->size);

    begun = moment_now();
    int result =
        coder_decode(&trying->coder, trying->filters, skipped, plain.size, plain.size, back);
    trying->read_ns += working_ns_since(begun);
    return result;
}

/* With no cache, the filters run within the calls. */
static int try_with_hdf5(struct trying *trying, struct span plain, struct span *back)
{
    uint8_t *read = buffer_renew(&trying->spare, plain.size);
    if (!read)
        return -1;
    memset(read, 0, plain.size); /* so that its pages are there */

    struct moment begun = moment_now();
    if (H5Dwrite(trying->id, trying->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, plain.bytes) < 0)
        return h5_fail("cannot write a sample");
    trying->write_ns += working_ns_since(begun);
    trying->stored_bytes += (double)H5Dget_storage_size(trying->id);

    begun = moment_now();
    if (H5Dread(trying->id, trying->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read) < 0)
        return h5_fail("cannot read a sample back");
    trying->read_ns += working_ns_since(begun);

    *back = (struct span){read, plain.size};
    return 0;
}

static int try_chunk(struct trying *trying, size_t index)
{
    struct span plain = sample_chunk(trying->sample, index);
    struct span back = plain;
    double bytes_before = trying->stored_bytes;
    if (trying->id > 0 ? try_with_hdf5(trying, plain, &back) : try_with_coder(trying, plain, &back))
        return -1;

    if (memcmp(back.bytes, plain.bytes, plain.size) != 0)
        return fail("%s is lossy: it does not give back the values that it was given",
                    filters_text(trying->filters));

    size_tally_add(&trying->sizes, index, trying->stored_bytes - bytes_before);
    return 0;
}

/* From the chunks that were timed to all of the dataset. Rare chunks that hold much of its bytes
 * are tried too, but only now: they are not typical of its speed. */
static int find_size(struct trying *trying, struct filter_trial *trial)
{
    const struct sample *sample = trying->sample;

    if (!filters_compress(trying->filters)) {
        double tried_bytes = (double)(trial->chunks * sample->chunk_bytes);
        trial->stored_bytes = trying->stored_bytes * (sample_plain_bytes(sample) / tried_bytes);
        return 0;
    }

    for (size_t index; size_tally_wants(&trying->sizes, &index);)
        if (try_chunk(trying, index))
            return -1;

    trial->stored_bytes = size_tally_bytes(&trying->sizes) * sample->stored_scale;
    trial->is_estimate = trial->chunks < sample->count || !sample->is_whole;
    return 0;
}

static int try_chunks(struct trying *trying, struct trial_limit limit, struct filter_trial *trial)
{
    const struct sample *sample = trying->sample;
    size_t most = limit.chunks > 0 ? min_u64(limit.chunks, sample->count) : sample->count;
    size_t tried = 0;

    size_tally_begin(&trying->sizes, sample, trying->filters);
    for (; tried < most && trying->write_ns + trying->read_ns < limit.seconds * NS_PER_S; tried++)
        if (try_chunk(trying, tried))
            return -1;

    double tried_bytes = (double)(tried * sample->chunk_bytes);
    *trial = (struct filter_trial){
        .stored_bytes = NAN,
        .write_byte_s = trying->write_ns / NS_PER_S / tried_bytes,
        .read_byte_s = trying->read_ns / NS_PER_S / tried_bytes,
        .chunks = tried,
    };
    return limit.only_times ? 0 : find_size(trying, trial);
}

static int create_trial_dataset(struct trying *trying, hid_t file)
{
    const struct shape *chunk = &trying->sample->chunk;

    struct layout layout = {.chunk = *chunk,
                            .element_bytes = trying->sample->pieces.layout.element_bytes};

    H5_AUTO hid_t access = h5_cache_list(&(struct cache){0});
    H5_AUTO hid_t space = h5_space(chunk);
    H5_AUTO hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    trying->type = H5Tcopy(trying->sample->source->type);
    if (access < 0 || space < 0 || creation < 0 || trying->type < 0 ||
        H5Pset_chunk(creation, (int)chunk->rank, h5_dims(chunk).dim) < 0)
        return h5_fail("cannot describe a sample");
    if (create_check_filters(trying->filters) ||
        create_set_filters(creation, trying->filters, &layout))
        return -1;

    trying->id = H5Dcreate_anon(file, trying->type, space, creation, access);
    if (trying->id < 0)
        return h5_fail("cannot use %s on it", filters_text(trying->filters));
    return plugins_check_created(trying->id);
}

/* The one that a rewrite would. */
static int choose_effort(struct trying *trying)
{
    const struct sample *sample = trying->sample;
    if (!coder_has_efforts(trying->filters) || sample_plain_bytes(sample) < LEAST_BYTES_FOR_EFFORTS)
        return 0;

    struct effort_trial trial = {0};
    for (size_t i = 0; i < sample->count && i * sample->chunk_bytes < BYTES_FOR_EFFORT; i++)
        if (effort_trial_add(&trial, &trying->coder, trying->filters, sample_chunk(sample, i)))
            return -1;

    trying->coder.effort = effort_trial_choice(&trial);
    return 0;
}

int filter_trial_run(const struct sample *sample, const struct filters *filters,
                     enum trial_path path, struct trial_limit limit, struct filter_trial *trial)
{
    ARENA_SCOPE;
    struct filters completed;
    if (filters_complete(filters, &sample->chunk, sample->pieces.layout.element_bytes,
                         arena_current(), &completed))
        return -1;

    struct trying trying = {.sample = sample, .filters = filters};
    H5_AUTO hid_t file = H5I_INVALID_HID;
    int result = 0;
    if (path == AS_PROGRAMS_DO || !rewrite_runs_filters(sample->source->dataset, &completed)) {
        file = create_memory_file();
        result = file < 0 ? -1 : create_trial_dataset(&trying, file);
    } else {
        trying.filters = &completed;
        trying.coder.effort = limit.effort ? *limit.effort : EFFORT_USUAL;
        result = limit.effort ? 0 : choose_effort(&trying);
    }
    if (result == 0)
        result = try_chunks(&trying, limit, trial);

    result |= H5_CLOSE(&trying.id, &trying.type);
    coder_free(&trying.coder);
    buffer_free(&trying.spare);
    return result;
}
