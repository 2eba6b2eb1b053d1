#include "h5prof/evidence/internal.h"

#include "dataset/create.h"
#include "dataset/plugin_guard.h"
#include "gauge/gauge.h"

#include <math.h>
#include <time.h>

#define MOST_SIZE_RATIO 1.25

/* Samples are boxes of about this size, from places along the dataset's diagonal. */
#define SAMPLE_BYTES (256 * KIB)
#define SAMPLES 3
#define MOST_DECODED_BYTES (32 * MIB) /* to get them */

#define QUICKEST_GZIP_LEVEL 1

struct samples {
    hid_t type, filters; /* the dataset's own, and its creation list */
    bool has_checksum;

    struct shape box, chunk;
    uint64_t box_bytes;
    size_t count;
    uint8_t *data;
};

/* Summed over the samples. */
struct codec_cost {
    double write_ns, read_ns, stored_bytes;
};

struct moment {
    uint64_t elapsed_ns;
    clock_t processor;
};

static struct moment moment_now(void)
{
    return (struct moment){.elapsed_ns = gauge_tic(), .processor = clock()};
}

/* On a busy machine, one wait for a core is longer than a whole sample takes, and processor time
 * leaves that out. For a filter that has threads, the elapsed time is the lesser. */
static double working_ns_since(struct moment begun)
{
    double processor_ns = (double)(clock() - begun.processor) / CLOCKS_PER_SEC * NS_PER_S;

    return fmin((double)gauge_toc(begun.elapsed_ns), processor_ns);
}

/* Part of one chunk, or several whole ones. */
static void choose_box(const struct layout *layout, struct samples *samples)
{
    struct layout box = *layout;
    for (unsigned i = 0; i < box.shape.rank; i++)
        box.shape.dim[i] = min_u64(layout->shape.dim[i], layout->chunk.dim[i]);

    for (unsigned i = 0; i < box.shape.rank; i++)
        while (layout_bytes(&box) > SAMPLE_BYTES && box.shape.dim[i] > 1)
            box.shape.dim[i] = ceil_div(box.shape.dim[i], 2);
    samples->chunk = box.shape;

    for (unsigned i = box.shape.rank; i-- > 0;)
        while (2 * layout_bytes(&box) <= SAMPLE_BYTES &&
               2 * box.shape.dim[i] <= layout->shape.dim[i])
            box.shape.dim[i] *= 2;

    samples->box = box.shape;
    samples->box_bytes = layout_bytes(&box);
    samples->count = min_u64(SAMPLES, MOST_DECODED_BYTES / layout_chunk_bytes(layout));
}

static int read_sample(hid_t id, const struct layout *layout, struct samples *samples, size_t which)
{
    struct dims start;
    for (unsigned i = 0; i < layout->shape.rank; i++) {
        uint64_t boxes = layout->shape.dim[i] / samples->box.dim[i];
        start.dim[i] = boxes * (2 * which + 1) / (2 * samples->count) * samples->box.dim[i];
    }

    return read_box(id, &start, &samples->box, samples->data + which * samples->box_bytes);
}

/* With no cache, the filters run within the calls. */
static int add_cost(hid_t file, hid_t creation, const struct samples *samples, uint8_t *data,
                    struct codec_cost *cost)
{
    H5_AUTO hid_t access = h5_cache_list(&(struct cache){0});
    H5_AUTO hid_t space = h5_space(&samples->box);
    if (access < 0 || space < 0)
        return -1;

    H5_AUTO hid_t id = H5Dcreate_anon(file, samples->type, space, creation, access);
    struct moment begun = moment_now();
    if (id < 0 || H5Dwrite(id, samples->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
        return h5_fail("cannot write a sample");
    cost->write_ns += working_ns_since(begun);

    begun = moment_now();
    if (H5Dread(id, samples->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
        return h5_fail("cannot read a sample");
    cost->read_ns += working_ns_since(begun);

    cost->stored_bytes += (double)H5Dget_storage_size(id);
    return 0;
}

static int set_filters(hid_t creation, const struct samples *samples,
                       const struct codec_trial *choice)
{
    if (H5Premove_filter(creation, H5Z_FILTER_ALL) < 0)
        return -1;
    if (choice->shuffles && H5Pset_shuffle(creation) < 0)
        return -1;
    if (choice->gzip_level && H5Pset_deflate(creation, (unsigned)choice->gzip_level) < 0)
        return -1;
    return samples->has_checksum && H5Pset_fletcher32(creation) < 0 ? -1 : 0;
}

/* Of the present filters, for a NULL choice. */
static int measure(hid_t file, const struct samples *samples, const struct codec_trial *choice,
                   struct codec_cost *cost)
{
    H5_AUTO hid_t creation = H5Pcopy(samples->filters);
    if (creation < 0 ||
        H5Pset_chunk(creation, (int)samples->chunk.rank, h5_dims(&samples->chunk).dim) < 0 ||
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR) < 0 ||
        (choice && set_filters(creation, samples, choice)))
        return h5_fail("cannot describe a sample");

    *cost = (struct codec_cost){0};
    for (size_t i = 0; i < samples->count; i++)
        if (add_cost(file, creation, samples, samples->data + i * samples->box_bytes, cost))
            return -1;
    return 0;
}

static double time_for(const struct usage *usage, const struct codec_cost *cost)
{
    double writes = (double)usage->io.write_calls;
    double reads = (double)usage->io.read_calls;

    return writes * cost->write_ns + reads * cost->read_ns;
}

static int try_choices(hid_t file, const struct samples *samples, const struct usage *usage,
                       struct codec_trial *best)
{
    struct codec_trial choices[] = {
        {.gzip_level = QUICKEST_GZIP_LEVEL, .shuffles = true},
        {.gzip_level = QUICKEST_GZIP_LEVEL},
        {.gzip_level = 0},
    };

    /* The first run only warms things up. */
    struct codec_cost present, other;
    if (measure(file, samples, &choices[0], &other) || measure(file, samples, NULL, &present))
        return -1;

    for (struct codec_trial *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        if (measure(file, samples, choice, &other))
            return -1;

        choice->time_ratio = time_for(usage, &other) / time_for(usage, &present);
        choice->size_ratio = other.stored_bytes / present.stored_bytes;
        choice->sample_bytes = samples->count * samples->box_bytes;
        if (choice->size_ratio <= MOST_SIZE_RATIO &&
            (!best->sample_bytes || choice->time_ratio < best->time_ratio))
            *best = *choice;
    }
    return 0;
}

static int try_on_dataset(hid_t id, const struct dataset *dataset, const struct usage *usage,
                          struct samples *samples, struct codec_trial *best)
{
    H5_AUTO hid_t stored_type = H5Dget_type(id);
    H5_AUTO hid_t type = stored_type < 0 ? H5I_INVALID_HID : H5Tcopy(stored_type);
    H5_AUTO hid_t filters = type < 0 ? H5I_INVALID_HID : H5Dget_create_plist(id);
    if (filters < 0)
        return h5_fail("cannot inspect the dataset");

    samples->type = type;
    samples->filters = filters;
    samples->data = arena_new(arena_current(), samples->count, samples->box_bytes);
    if (!samples->data)
        return -1;

    for (size_t i = 0; i < samples->count; i++)
        if (read_sample(id, &dataset->layout, samples, i))
            return -1;

    H5_AUTO hid_t file = create_memory_file();
    return file < 0 ? -1 : try_choices(file, samples, usage, best);
}

/* Filters that round the data have done that to the sample already, so it tells nothing of them. */
static bool can_be_tried(const struct dataset *dataset, struct samples *samples)
{
    for (size_t i = 0; i < dataset->filters.count; i++) {
        int id = dataset->filters.items[i].id;
        if (id == FILTER_NBIT || id == FILTER_SCALEOFFSET ||
            filter_is_lossy(&dataset->filters.items[i]) || !filter_available(id))
            return false;
        samples->has_checksum |= id == FILTER_FLETCHER32;
    }

    return dataset->layout.filtered && dataset_elements(dataset) > 0 &&
           !dataset->type.variable_length && !dataset->type.has_references;
}

int codec_trial_run(const struct dataset *dataset, const struct usage *usage,
                    struct codec_trial *best)
{
    ARENA_SCOPE;
    struct samples samples = {0};
    if (!can_be_tried(dataset, &samples))
        return 0;

    choose_box(&dataset->layout, &samples);
    if (samples.count == 0)
        return 0;

    H5_AUTO hid_t id = reopen_dataset(dataset);
    if (id >= 0 && try_on_dataset(id, dataset, usage, &samples, best))
        *best = (struct codec_trial){0};
    return forgive_missing_input();
}
