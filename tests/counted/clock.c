/* $BUILD/tests/counted/h5prof is h5prof with a counted clock: the time of each bucket is the price
 * of its counts, so a program gets the same findings in every run. Processes count as one after the
 * other. The times of functions, and the timeline, stay real. The environment may give:
 *
 *   COUNTED_SCALE      the machine and its table of costs are so many times slower (1), so that
 *                      300 calls weigh like 300,000
 *   COUNTED_OWN_S      the time of the program's own code (1)
 *   COUNTED_FAST_SHARE of the usual gzip's time, that lzf and blosc take (1)
 *   COUNTED_LATENCY_S  more for each request (0)
 *   COUNTED_SEARCH_S   more for each call that goes through a group or a file (0)
 *   COUNTED_ID_S       more for each open of a file, for each identifier that was left open (0)
 *   COUNTED_ELEMENT_S  more for each element that HDF5 maps, or converts to another size (0)
 *   COUNTED_OTHER_S    more for each run of quick calls that leads up to nothing (0)
 *   COUNTED_WRAPPER_BYTE_S  more in a wrapper, for each byte (0)
 *
 * The last six are before scaling. The storage that --storage describes is not scaled. */
#include "base/resource_limits.h"
#include "codec/coder.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "gauge/gauge.h"
#include "h5prof/evidence/internal.h"
#include "wrap.h"

#include <linux/magic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>

#define CORES 2
#define FREE_BYTES (8 * GIB)

/* What the table of costs has no entry for, as multiples of what it has. */
#define FILE_IN_DATASETS 4
#define FILE_IN_WRAPPER_CALLS 16 /* but in h5py */
#define SCANS_OF_ATTRIBUTES 16   /* in one use of one, in the old format */
#define SHUFFLED_SHARE 0.8       /* of a codec's time */
#define USUAL_GZIP_LEVEL 4.0

static struct h5prof_results *results;
static const struct storage_profile *storage;

static double setting(const char *name, double otherwise)
{
    const char *text = getenv(name);

    return text ? strtod(text, NULL) : otherwise;
}

static double extra_s(const char *name)
{
    return setting(name, 0) * setting("COUNTED_SCALE", 1);
}

/* --- The machine. Its table of costs takes the place of the usual one. */

extern const struct costs real_costs __asm__("__real_usual_costs");
struct costs costs __asm__("__wrap_usual_costs");

WRAP(results_gather);

int counted_results_gather(struct h5prof_results *gathered, const struct h5prof_options *options)
{
    double prices[offsetof(struct costs, storage) / sizeof(double)];
    memcpy(prices, &real_costs, sizeof prices);
    for (size_t i = 0; i < COUNT_OF(prices); i++)
        prices[i] *= setting("COUNTED_SCALE", 1);
    memcpy(&costs, prices, sizeof prices);

    results = gathered;
    storage = &options->storage.profile;
    return real_results_gather(gathered, options);
}

WRAP(usual_costs_on);

struct costs counted_usual_costs_on(const struct storage_profile *given)
{
    struct costs on_storage = costs;

    on_storage.storage = *given;
    return on_storage;
}

WRAP(system_cores);

unsigned counted_system_cores(void)
{
    return CORES;
}

WRAP(system_free_memory);

int counted_system_free_memory(uint64_t *bytes)
{
    *bytes = FREE_BYTES;
    return 0;
}

/* What h5boost would save depends on the file system. */
WRAP(statfs64);

int counted_statfs64(const char *path, struct statfs64 *system)
{
    int result = real_statfs64(path, system);

    system->f_type = EXT4_SUPER_MAGIC;
    return result;
}

WRAP(largest_objects_find);

int counted_largest_objects_find(struct largest_objects *largest, hid_t file, uint64_t most_ns,
                                 struct arena *arena)
{
    (void)most_ns;
    return real_largest_objects_find(largest, file, UINT64_MAX / 2, arena);
}

/* --- Filters, in the program and in the codec trial. */

static double filtered_byte_s(const struct filters *filters, bool writes)
{
    double seconds = 0;

    for (const struct filter *filter = filters->items; filter < filters->items + filters->count;
         filter++) {
        double level = filter->id == FILTER_GZIP ? filter->parameters[0] : USUAL_GZIP_LEVEL;
        if (filter->id == FILTER_SHUFFLE || filter->id == FILTER_FLETCHER32)
            seconds += costs.cast_byte;
        else if (filter->id == FILTER_LZF || filter->id == FILTER_BLOSC)
            seconds += setting("COUNTED_FAST_SHARE", 1) *
                       (writes ? costs.filtered_byte : costs.unfiltered_byte);
        else
            seconds += writes ? costs.filtered_byte * (1 + level) / (1 + USUAL_GZIP_LEVEL)
                              : costs.unfiltered_byte;
    }
    return filters_find(filters, FILTER_SHUFFLE) ? SHUFFLED_SHARE * seconds : seconds;
}

/* The trial takes the lesser of two clocks, and only its ratios matter. */
static bool is_in_trial;
static clock_t ticks;

static void tick_for(hid_t id, bool writes)
{
    ARENA_SCOPE;
    struct dataset dataset = {0};
    if (!is_in_trial)
        return;
    if (inspect_dataset(&linked_hdf5, id, 0, arena_current(), &dataset))
        abort();

    double byte_s = costs.copied_byte + filtered_byte_s(&dataset.filters, writes);
    ticks += (clock_t)(byte_s / costs.copied_byte * CLOCKS_PER_SEC);
}

WRAP(codec_trial_run);

int counted_codec_trial_run(const struct subject *subject, struct codec_trial *best)
{
    is_in_trial = true;
    int result = real_codec_trial_run(subject, best);
    is_in_trial = false;
    return result;
}

WRAP(gauge_toc);

uint64_t counted_gauge_toc(uint64_t tic)
{
    return is_in_trial ? UINT64_MAX : real_gauge_toc(tic);
}

WRAP(clock);

clock_t counted_clock(void)
{
    return ticks;
}

WRAP(coder_decode);

int counted_coder_decode(struct coder *coder, const struct filters *filters, uint32_t skipped,
                         size_t least_bytes, size_t plain_bytes, struct span *data)
{
    double ratio =
        filters_find(filters, FILTER_GZIP) ? costs.boosted_byte / costs.unfiltered_byte : 1;
    double byte_s = costs.copied_byte + filtered_byte_s(filters, false);

    ticks += is_in_trial ? (clock_t)(ratio * byte_s / costs.copied_byte * CLOCKS_PER_SEC) : 0;
    return real_coder_decode(coder, filters, skipped, least_bytes, plain_bytes, data);
}

WRAP(coder_encode);

int counted_coder_encode(struct coder *coder, const struct filters *filters, struct span *data,
                         uint32_t *skipped)
{
    double ratio = filters_find(filters, FILTER_GZIP) && coder->effort != EFFORT_STOCK ? 0.5 : 1;
    double byte_s = costs.copied_byte + filtered_byte_s(filters, true);

    ticks += is_in_trial ? (clock_t)(ratio * byte_s / costs.copied_byte * CLOCKS_PER_SEC) : 0;
    return real_coder_encode(coder, filters, data, skipped);
}

WRAP(H5Dwrite);

herr_t counted_H5Dwrite(hid_t id, hid_t type, hid_t memory, hid_t space, hid_t list,
                        const void *data)
{
    tick_for(id, true);
    return real_H5Dwrite(id, type, memory, space, list, data);
}

WRAP(H5Dread);

herr_t counted_H5Dread(hid_t id, hid_t type, hid_t memory, hid_t space, hid_t list, void *data)
{
    tick_for(id, false);
    return real_H5Dread(id, type, memory, space, list, data);
}

/* --- Each fix that is worded goes into the file that COUNTED_WORDED names, for tests/fixes. */

WRAP(fix_worded);

const char *counted_fix_worded(const struct wordings *wordings, const struct dataset *dataset,
                               const struct program *program)
{
    static const char *const names[FIXES] = {
#define FIX(name, interfaces) [FIX_##name] = #name,
#include "advice/wording/fixes.def"
    };
    const char *lines = real_fix_worded(wordings, dataset, program);
    FILE *log =
        getenv("COUNTED_WORDED") && wordings->fix ? fopen(getenv("COUNTED_WORDED"), "a") : NULL;

    if (log && (fprintf(log, "%s %s\n%s\n\f", names[wordings->fix],
                        interface_name(fix_interface(wordings, program)), lines) < 0 ||
                fclose(log)))
        abort();
    return lines;
}

/* --- Buckets. */

static double most_old_attributes(const struct profile *profile, const struct bucket *bucket)
{
    struct largest_objects largest = {0};
    H5_AUTO hid_t file = bucket->file == NO_INDEX
                             ? H5I_INVALID_HID
                             : input_open(profile->files.items[bucket->file].file.path, NULL);

    if (file >= 0)
        (void)counted_largest_objects_find(&largest, file, 0, arena_current());
    error_clear();
    return (double)largest.attributes.count;
}

static double open_ids_s(const struct profile *profile)
{
    double seconds = 0;

    for (size_t i = 0; i < profile->sites.open_ids_count; i++)
        seconds += (double)profile->sites.open_ids[i].count * extra_s("COUNTED_ID_S");
    return seconds;
}

static double call_s(const struct profile *profile, const struct bucket *bucket)
{
    switch (bucket->operation) {
    case OPERATION_READ:
    case OPERATION_WRITE:
        return costs.access;
    case OPERATION_FILE:
        return FILE_IN_DATASETS * costs.dataset + open_ids_s(profile);
    case OPERATION_ATTRIBUTE:
        return costs.attribute +
               SCANS_OF_ATTRIBUTES * costs.scanned_attribute * most_old_attributes(profile, bucket);
    case OPERATION_SEARCH:
        return costs.access + extra_s("COUNTED_SEARCH_S");
    case OPERATION_RESIZE:
        return costs.chunk;
    case OPERATION_OTHER: /* which calls count as such goes by their time */
        return 0;
    default:
        return costs.dataset;
    }
}

/* HDF5 maps a selection by elements for chunks, and else by runs of them. */
static double element_s(const struct bucket *bucket, const struct profiled_dataset *profiled,
                        const struct dataset *dataset)
{
    const struct selection_form *form = &profiled->slow_usage->costly_form;
    double bytes = (double)dataset->layout.element_bytes;
    bool is_soft = profiled->slow_usage->soft_converted_bytes > 0;

    if (dataset->type.variable_length)
        return costs.heap_item;
    if (bucket->paths & PATH_CONVERTS)
        return bytes * (is_soft ? costs.soft_converted_byte : costs.cast_byte);
    if (!(bucket->paths & PATH_BY_ELEMENT))
        return 0;

    bool has_runs = form->kind == FORM_BY_AXES &&
                    (form->listed | form->stepped) >> (dataset->layout.shape.rank - 1) == 0;
    return profiled->chunked || !has_runs ? costs.mapped_element : 0;
}

static int add_data(const struct profile *profile, struct bucket *bucket)
{
    const struct profiled_dataset *profiled = &profile->datasets[bucket->dataset];
    struct dataset_details details;
    if (!profiled->conditions.inspected)
        return 0;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    const struct dataset *dataset = &details.dataset;
    double elements = (double)bucket->requested_bytes / (double)dataset->layout.element_bytes;
    double chunks = profiled->chunked ? (double)file_io_calls(&bucket->io) : 0;
    bucket->seconds[COST_LIBRARY] +=
        chunks * costs.chunk + elements * element_s(bucket, profiled, dataset);

    if (bucket->paths == PATH_BY_ELEMENT ||
        (bucket->paths && profiled->slow_usage->memory_type.bytes != dataset->layout.element_bytes))
        bucket->seconds[COST_LIBRARY] += elements * extra_s("COUNTED_ELEMENT_S");

    if (dataset->layout.filtered && !profiled->usage.direct_chunks)
        bucket->seconds[COST_FILTERS] =
            chunks * costs.filter_call +
            (double)layout_chunk_bytes(&dataset->layout) *
                ((double)bucket->io.read_calls * filtered_byte_s(&dataset->filters, false) +
                 (double)bucket->io.write_calls * filtered_byte_s(&dataset->filters, true));
    return 0;
}

/* netCDF works on attributes and groups in C. */
static double wrapping_s(const struct bucket *bucket)
{
    if (bucket->interface == INTERFACE_H5PY || bucket->interface == INTERFACE_H5NETCDF)
        return costs.h5py_call;
    if (bucket->operation == OPERATION_READ || bucket->operation == OPERATION_WRITE)
        return costs.wrapper_call;
    if (bucket->operation == OPERATION_FILE)
        return FILE_IN_WRAPPER_CALLS * costs.wrapper_call;
    return interface_is_netcdf(bucket->lowest) ? 0 : costs.h5py_call;
}

static double wrapper_s(const struct bucket *bucket)
{
    if (!interface_is_python(bucket->interface) || bucket->operation >= OPERATION_SEARCH)
        return 0;

    return (double)bucket->count * wrapping_s(bucket) +
           (double)bucket->requested_bytes *
               (costs.wrapper_byte + extra_s("COUNTED_WRAPPER_BYTE_S"));
}

static int price(const struct profile *profile, struct bucket *bucket)
{
    ARENA_SCOPE;
    const struct file_io *io = &bucket->io;
    double requests = (double)(file_io_calls(io) + io->metadata_calls);
    double metadata_bytes = (double)(io->metadata_read_bytes + io->metadata_written_bytes);
    double bytes = metadata_bytes + (double)(io->read_bytes + io->written_bytes);
    double request_s = costs.call + extra_s("COUNTED_LATENCY_S");

    bucket->processes = 1;
    bucket->seconds[COST_IO] =
        requests * request_s + bytes * costs.moved_byte + storage_seconds(storage, requests, bytes);
    bucket->seconds[COST_FILTERS] = 0;
    bucket->seconds[COST_LIBRARY] = (double)bucket->count * call_s(profile, bucket) +
                                    (double)bucket->requested_bytes * costs.copied_byte +
                                    metadata_bytes * costs.held_byte;
    if (bucket->operation == OPERATION_OTHER)
        bucket->seconds[COST_LIBRARY] += (double)bucket->count * extra_s("COUNTED_OTHER_S");
    bucket->seconds[COST_WRAPPER] = wrapper_s(bucket);
    return bucket->dataset == NO_INDEX ? 0 : add_data(profile, bucket);
}

/* The datasets are put in order by their time before the buckets are joined. */
WRAP(unseen_filters_estimate);

int counted_unseen_filters_estimate(struct profile *profile)
{
    if (real_unseen_filters_estimate(profile))
        return -1;

    profile->time = (struct time_parts){0};
    for (size_t i = 0; i < profile->dataset_count; i++)
        profile->datasets[i].usage.time = profile->time;

    for (size_t i = 0; i < profile->sites.count; i++)
        profile->sites.items[i].judged_ns = profile->sites.items[i].unslowed_ns = 1;

    for (size_t i = 0; i < profile->bucket_count; i++) {
        struct bucket *bucket = &profile->buckets[i];
        if (price(profile, bucket))
            return -1;
        if (bucket->operation == OPERATION_FILE && bucket->site != NO_INDEX)
            profile->sites.items[bucket->site].judged_ns =
                call_s(profile, bucket) / (FILE_IN_DATASETS * costs.dataset);

        struct time_parts time = {
            .io_ns = (uint64_t)(bucket->seconds[COST_IO] * NS_PER_S),
            .filters_ns = (uint64_t)(bucket->seconds[COST_FILTERS] * NS_PER_S),
            .library_ns = (uint64_t)(bucket->seconds[COST_LIBRARY] * NS_PER_S),
        };
        time_parts_add(&profile->time, &time);
        if (bucket->dataset != NO_INDEX)
            time_parts_add(&profile->datasets[bucket->dataset].usage.time, &time);
    }
    return 0;
}

/* The real division is given one process that did it all, and so leaves the prices as they are. */
WRAP(profile_divide_time);

int counted_profile_divide_time(struct profile *profile, double elapsed_s)
{
    if (profile->process_count == 0)
        return real_profile_divide_time(profile, elapsed_s);

    double buckets_s = 0;
    for (size_t i = 0; i < profile->bucket_count; i++)
        buckets_s += bucket_seconds(&profile->buckets[i]);
    for (size_t i = 0; i < profile->outside_count; i++)
        profile->outside[i].seconds = 0;

    uint64_t buckets_ns = (uint64_t)(buckets_s * NS_PER_S);
    uint64_t own_ns = (uint64_t)(setting("COUNTED_OWN_S", 1) * NS_PER_S);
    struct ledger_stretch stretch = {.ns = buckets_ns + own_ns, .work_ns = buckets_ns};
    struct process *processes = profile->processes, all = processes[profile->process_count - 1];
    size_t process_count = profile->process_count;
    all.stretches = &stretch;
    all.stretch_count = 1;

    results->run.elapsed_s = results->storage.predicted_s = profile->active_s =
        (double)stretch.ns / NS_PER_S;
    profile->busy_s = (double)time_parts_ns(&profile->time) / NS_PER_S;
    profile->between_ns = own_ns;

    profile->processes = &all;
    profile->process_count = 1;
    int result = real_profile_divide_time(profile, results->run.elapsed_s);
    profile->processes = processes;
    profile->process_count = process_count;
    return result;
}
