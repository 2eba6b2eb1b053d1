/* The life of a dataset: opened, used, resized and closed. */
#include "handles.h"

#include <limits.h>
#include <stdlib.h>

int64_t dataset_number(const struct dataset *dataset)
{
    return dataset && dataset->generation == recorder_generation ? dataset->number : -1;
}

struct dataset_tally *dataset_tally(const struct dataset *dataset)
{
    return dataset_number(dataset) < 0 ? NULL : &recorder_ledger()->datasets[dataset->number];
}

uint64_t datasets_file_key(const struct library *library, hid_t id)
{
    char name[PATH_MAX], real[PATH_MAX];
    uint64_t key = 1;
    if (library->H5Fget_name(id, name, sizeof name) < 0)
        return key;
    for (const char *at = realpath(name, real) ? real : name; *at; at++)
        key = mix64(key) + (unsigned char)*at;
    return key;
}

static struct dataset *add(struct library *library, hid_t id, bool created)
{
    /* In every version the object's address follows the file's number. */
    uint64_t info[32] = {0}, file = datasets_file_key(library, id);
    herr_t (*get_info)(hid_t, void *, unsigned) =
        library->H5Oget_info3 ? library->H5Oget_info3 : library->H5Oget_info2;
    if (!get_info || get_info(id, info, 1) < 0 || !recorder_lock())
        return NULL;
    struct dataset *dataset = handle_add(library, id, mix64(file) + info[1], created);
    if (dataset) {
        struct dataset_tally *tally = dataset_tally(dataset);
        dataset->file = file;
        dataset->created |= created;
        *(tally ? &tally->counts[COUNT_OPENS] : &dataset->opens) += 1;
    }
    recorder_unlock();
    return dataset;
}

static void record_extent(struct dataset *dataset, const struct shape *shape, uint64_t elements)
{
    struct dataset_tally *tally = dataset_tally(dataset);
    struct access access = {.operation = OP_RESIZE};
    dataset->layout.shape = *shape;
    dataset->elements = elements;
    if (!tally)
        return;
    tally->layout.shape = *shape;
    selection_box(&access.selection, NULL, shape);
    recorder_append_access(dataset->number, &access);
}

/* The first use since the cache was empty. A tally covers one cache, so another cache starts
 * another. */
static void begin_session(struct dataset *dataset, hid_t id, bool writing)
{
    const struct library *library = dataset->library;
    struct dataset_tally described = {0};
    bool early = false;
    if (!recorder_lock())
        return;
    const struct dataset_tally *known = dataset_tally(dataset);
    struct cache before = known ? known->cache : (struct cache){0};
    bool first = !known, chunked = first || known->storage == LAYOUT_CHUNKED;
    recorder_unlock();
    if (first)
        describe_dataset(library, id, &described, &early);
    if (first ? described.storage == LAYOUT_CHUNKED : chunked)
        describe_cache(library, id, &described.cache);
    bool changed =
        !first && (before.bytes != described.cache.bytes || before.slots != described.cache.slots ||
                   before.w0 != described.cache.w0);
    if (changed)
        describe_dataset(library, id, &described, &early);
    uint64_t elements = describe_extent(library, id, &described.layout.shape);
    /* The cache is still empty, so asking for the size flushes nothing. */
    described.created = dataset->created && !dataset->calls;
    if ((first || changed) && (described.created ? !early
                                                 : writing && described.layout.chunk.rank &&
                                                       !library->H5Dget_storage_size(id)))
        described.flags |= DATASET_FRESH;
    if (!recorder_lock())
        return;
    if (changed || !dataset_tally(dataset)) {
        described.counts[COUNT_PROCESSES] = 1;
        described.counts[COUNT_OPENS] = dataset->opens;
        dataset->opens = 0;
        dataset->layout = described.layout;
        dataset->variable = described.flags & DATASET_VARIABLE;
        dataset->uncached = described.layout.chunk.rank && !described.layout.filtered &&
                            !cache_capacity(&described.cache, &described.layout);
        dataset->number = recorder_add_dataset();
        dataset->generation = recorder_generation;
        if (dataset->number >= 0)
            *dataset_tally(dataset) = described;
    }
    if (dataset_tally(dataset))
        dataset_tally(dataset)->counts[COUNT_SESSIONS]++;
    dataset->in_session = true;
    record_extent(dataset, &described.layout.shape, elements);
    recorder_unlock();
}

static void add_fill(const struct dataset *dataset, uint64_t filled_bytes)
{
    if (!filled_bytes || !recorder_lock())
        return;
    if (dataset_tally(dataset))
        dataset_tally(dataset)->counts[COUNT_FILL_BYTES] += filled_bytes;
    recorder_unlock();
}

struct dataset *dataset_opened(struct library *library, hid_t id, bool created,
                               uint64_t filled_bytes)
{
    struct dataset *dataset = add(library, id, created);
    if (dataset && filled_bytes)
        begin_session(dataset, id, true);
    add_fill(dataset, filled_bytes);
    return dataset;
}

struct dataset *dataset_behind(struct library *library, hid_t id, bool using, bool writing)
{
    if (id_kind(id) != ID_DATASET || !recorder_lock())
        return NULL;
    struct dataset *dataset = handle_find(library, id);
    bool ready = dataset && dataset->in_session && dataset->generation == recorder_generation;
    if (dataset && using)
        dataset->used_id = id;
    recorder_unlock();
    if (ready || !using || library->H5Iis_valid(id) <= 0)
        return dataset;
    /* It came from a reference, or some other call that is not profiled. */
    if (!dataset)
        dataset = add(library, id, false);
    if (dataset)
        begin_session(dataset, id, writing);
    return dataset;
}

void dataset_closed(struct library *library, hid_t id)
{
    if (!recorder_lock())
        return;
    struct dataset *dataset = handle_remove(library, id);
    if (dataset && !dataset->handles && dataset->in_session) {
        dataset->in_session = false;
        dataset->memory_type = 0;
        dataset_mark_clean(dataset);
        if (dataset_tally(dataset))
            recorder_append_access(dataset->number, &(struct access){.operation = OP_CLOSE});
    }
    recorder_unlock();
}

void datasets_forget_closed(struct library *library, bool all)
{
    hid_t *ids;
    if (!recorder_lock())
        return;
    size_t count = handles_list(library, &ids);
    recorder_unlock();
    for (size_t i = 0; i < count; i++)
        if (all || library->H5Iis_valid(ids[i]) <= 0)
            dataset_closed(library, ids[i]);
    free(ids);
}

void dataset_resized(struct dataset *dataset, hid_t id, bool refreshed, uint64_t filled_bytes)
{
    struct shape shape;
    if (!dataset)
        return;
    uint64_t elements = describe_extent(dataset->library, id, &shape);
    add_fill(dataset, filled_bytes);
    if (!recorder_lock())
        return;
    /* A refresh closes the dataset and opens it again. */
    if (refreshed && dataset_tally(dataset))
        recorder_append_access(dataset->number, &(struct access){.operation = OP_CLOSE});
    record_extent(dataset, &shape, elements);
    recorder_unlock();
}

void dataset_moved_chunk(struct dataset *dataset, const struct file_io *io)
{
    if (!recorder_lock())
        return;
    struct dataset_tally *tally = dataset_tally(dataset);
    if (tally) {
        tally->counts[io->write_calls ? COUNT_WRITES : COUNT_READS]++;
        tally->counts[COUNT_ASKED_READ] += io->read_bytes;
        tally->counts[COUNT_ASKED_WRITTEN] += io->written_bytes;
        tally->flags |= DATASET_PARTIAL;
        dataset->calls++;
    }
    recorder_unlock();
}
