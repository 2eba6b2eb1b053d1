#include "h5prof/preload/datasets/internal.h"

#include "dataset/dataset.h"
#include "dataset/inspect.h"
#include "dataset/mappings.h"
#include "h5prof/preload/record/record.h"
#include "preload/independent.h"

#include <stdlib.h>
#include <string.h>

struct inspection {
    struct cache cache;
    bool succeeded;
    uint32_t description_bytes;
    uint8_t description[]; /* from dataset_pack */
};

/* Whether an inspection succeeded. A failure is nothing to the program, and is forgotten. */
static bool succeeded(int result)
{
    if (result)
        error_clear();
    return result == 0;
}

struct description_question {
    const struct hdf5_library *library;
    hid_t id, creation_list;
    struct dataset *description;
    int result;
    struct virtual_mappings *mappings;
};

static void ask_description(void *context)
{
    struct description_question *question = context;

    question->result =
        inspect_new_dataset(&question->library->calls, question->id, question->creation_list,
                            INSPECT_LEAVING_EXTENT, arena_current(), question->description);
}

/* Into the current arena. */
static int read_description(const struct hdf5_library *library, hid_t id, hid_t creation_list,
                            struct dataset *description)
{
    struct description_question question = {library, id, creation_list, description, -1, NULL};

    independent_ask(library, id, ask_description, &question);
    return question.result;
}

static void store_extent(struct ledger_entry *entry, const struct shape *extent)
{
    memcpy(entry->dim, extent->dim, entry->rank * sizeof *entry->dim);
}

void session_set_extent(struct ledger *ledger, struct open_dataset *dataset,
                        const struct shape *extent)
{
    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry || extent->rank == 0 || extent->rank != entry->rank)
        return;

    dataset->elements = shape_elements(extent);
    store_extent(entry, extent);
    records_append_extent(ledger, entry, OP_RESIZE);
}

void session_update_extent(struct open_dataset *dataset, hid_t id)
{
    ARENA_SCOPE;
    struct dataset now = {0};
    int result = dataset->traits.storage == STORAGE_VIRTUAL
                     ? read_description(dataset->library, id, ABI_DEFAULT_LIST, &now)
                     : inspect_extent(&dataset->library->calls, id, &now);

    struct ledger *ledger = succeeded(result) ? recorder_lock() : NULL;
    if (!ledger)
        return;

    session_set_extent(ledger, dataset, &now.layout.shape);
    recorder_unlock();
}

/* NULL without memory. */
static struct inspection *inspect(const struct hdf5_library *library, hid_t id, hid_t creation_list)
{
    ARENA_SCOPE;
    struct dataset description = {0};
    struct cache cache = {0};

    bool whole = succeeded(read_description(library, id, creation_list, &description));
    if (description.layout.chunk.rank && !succeeded(independent_cache(library, id, &cache)))
        whole = false;

    struct packer sizer = {0};
    dataset_pack(&sizer, &description);
    struct inspection *inspection = malloc(sizeof *inspection + sizer.size);
    if (!inspection)
        return NULL;

    inspection->cache = cache;
    inspection->succeeded = whole;
    inspection->description_bytes = (uint32_t)sizer.size;
    dataset_pack(&(struct packer){.bytes = inspection->description}, &description);
    return inspection;
}

/* Keeps `offered` unless the dataset has an inspection already. Gives the one that it then has. */
static const struct inspection *settle_inspection(struct open_dataset *dataset,
                                                  struct inspection *offered)
{
    if (!recorder_lock()) {
        free(offered);
        return NULL;
    }

    if (dataset->inspection)
        free(offered);
    else
        dataset->inspection = offered;

    const struct inspection *inspection = dataset->inspection;
    recorder_unlock();
    return inspection;
}

static const struct inspection *inspection_of(struct open_dataset *dataset, hid_t id,
                                              hid_t creation_list)
{
    const struct inspection *inspection = settle_inspection(dataset, NULL);
    if (inspection)
        return inspection;

    return settle_inspection(dataset, inspect(dataset->library, id, creation_list));
}

void session_inspect(struct open_dataset *dataset, hid_t id, hid_t creation_list)
{
    (void)inspection_of(dataset, id, creation_list);
}

/* The description's texts and filters go into the current arena. */
static bool describe(struct open_dataset *dataset, hid_t id, struct dataset *description,
                     struct dataset_conditions *conditions)
{
    const struct hdf5_library *library = dataset->library;
    const struct inspection *inspection = inspection_of(dataset, id, ABI_DEFAULT_LIST);
    if (!inspection)
        return false;

    struct cursor packed = {.at = inspection->description,
                            .end = inspection->description + inspection->description_bytes};
    if (!succeeded(dataset_unpack(&packed, arena_current(), description)))
        return false;

    *conditions = (struct dataset_conditions){
        .cache = inspection->cache,
        .hdf5 = library_version(library),
        .inspected = inspection->succeeded,
    };
    location_name_file(library, id, &dataset->location, description);

    /* A child of fork finds it at whichever extent its parent gave it. */
    if (description->storage == STORAGE_CHUNKED)
        conditions->inspected &= succeeded(inspect_extent(&library->calls, id, description));
    return true;
}

static struct dataset_traits traits_of(const struct dataset *description,
                                       const struct dataset_conditions *conditions)
{
    const struct layout *layout = &description->layout;
    struct dataset_traits traits = {
        .type = description->type,
        .element_bytes = layout->element_bytes,
        .rank = (uint8_t)layout->shape.rank,
        .storage = description->storage,
        .filtered = layout->filtered,
        .allocates_early = description->fill.allocation == ALLOCATE_EARLY,
        .hides_fetches = conditions->unwatched || conditions->page_buffered,
        .can_grow = !shape_equal(&description->max_shape, &layout->shape),
    };

    if (layout->chunk.rank) {
        traits.chunk_bytes = layout_chunk_bytes(layout);
        traits.bypasses_cache =
            !layout->filtered && cache_capacity(&conditions->cache, layout) == 0;
    }
    return traits;
}

/* The file may have been replaced since, by one with another dataset at the same address. */
static bool entry_fits(struct ledger *ledger, const struct ledger_entry *entry,
                       const struct dataset *description,
                       const struct dataset_conditions *conditions)
{
    const char *name = ledger_item(ledger, entry->name);
    if (name && description->name && strcmp(name, description->name) != 0)
        return false;

    return entry->signature == dataset_signature(description) &&
           entry->conditions.unwatched == conditions->unwatched &&
           cache_equal(&entry->conditions.cache, &conditions->cache);
}

static void reuse_entry(struct ledger **ledger, struct open_dataset *dataset,
                        const struct dataset *description)
{
    struct ledger_entry *entry = open_dataset_entry(*ledger, dataset);
    struct shape former = ledger_entry_extent(entry);

    entry->usage.changed_by_others |= !shape_equal(&former, &description->layout.shape);
    if (description->name && !entry->name)
        entries_rename(ledger, &dataset->entry, description->name);
}

static void choose_entry(struct ledger **ledger, struct open_dataset *dataset,
                         const struct dataset *description, struct dataset_conditions *conditions)
{
    uint64_t key = location_key(&dataset->location);
    dataset->entry = entries_find(*ledger, key);

    const struct ledger_entry *former = open_dataset_entry(*ledger, dataset);
    if (former && entry_fits(*ledger, former, description, conditions)) {
        reuse_entry(ledger, dataset, description);
        return;
    }

    bool is_unused = !former && !dataset->in_session;
    bool can_be_empty = is_unused && description->fill.allocation != ALLOCATE_EARLY;
    conditions->created = is_unused && dataset->created;
    conditions->fresh = can_be_empty && dataset->created;
    dataset->may_be_fresh = can_be_empty && !conditions->unwatched;
    dataset->entry = entries_add(ledger, key, dataset->location.address, description, conditions);
}

static void start(struct ledger **moving, struct open_dataset *dataset, struct dataset *description,
                  struct dataset_conditions *conditions)
{
    struct ledger *ledger = *moving;

    /* Its cache is warm if the parent had used it. */
    bool inherited = dataset->in_session && dataset->entry.generation + 1 == ledger->generation;
    const struct open_file *file = open_files_find(dataset->library, dataset->location.file_number);
    conditions->unwatched = !file || !file->watched;
    conditions->page_buffered =
        file && file->access.has_page_buffer && description->layout.filtered;
    ledger->drivers.has_unwatched_file |= conditions->unwatched;

    /* HDF5 does not tell the cache that a virtual dataset gives its sources. */
    if (file && description->storage == STORAGE_VIRTUAL)
        conditions->cache = file->access.cache;

    description->name = dataset->name;
    choose_entry(moving, dataset, description, conditions);
    ledger = *moving;
    bool is_new = dataset->created && !dataset->in_session;
    if (!dataset->in_session) {
        dataset->traits = traits_of(description, conditions);
        dataset->traits.is_parallel = file && file->is_parallel;
    }
    dataset->in_session = true;
    dataset->elements = dataset_elements(description);

    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (!entry)
        return;

    if (entry->used_file != (uint32_t)dataset->location.file_number)
        entry->usage.file_opens++;
    entry->used_file = (uint32_t)dataset->location.file_number;

    entry->conditions.inherited |= inherited;
    entry->usage.is_beyond_boost |= !boost_could_help(dataset->library, file);
    entry->usage.sessions++;
    entry->usage.creations += is_new;
    entry->usage.opens += dataset->uncounted_opens;
    dataset->uncounted_opens = 0;
    dataset->transfers = usage_transfers(&entry->usage);

    store_extent(entry, &description->layout.shape);
    records_append_extent(ledger, entry, inherited ? RECORD_INHERIT : OP_RESIZE);
}

static bool is_running(const struct open_dataset *dataset)
{
    const struct ledger *ledger = recorder_lock();
    if (!ledger)
        return false;

    bool running = session_is_running(ledger, dataset);
    recorder_unlock();
    return running;
}

static void ask_mappings(void *context)
{
    struct description_question *question = context;
    const struct hdf5_calls *calls = &question->library->calls;
    hid_t creation = calls->H5Dget_create_plist(question->id);
    if (creation < 0)
        return;

    question->result = virtual_mappings_read(calls, creation, &question->description->layout.shape,
                                             question->mappings);
    (void)calls->H5Pclose(creation);
}

/* Once for each entry, which the lock must not be held for. */
static void record_mappings(struct open_dataset *dataset, hid_t id, struct dataset *description)
{
    struct virtual_mappings mappings;
    struct description_question question = {dataset->library, id, 0, description, -1, &mappings};
    independent_ask(dataset->library, id, ask_mappings, &question);

    struct ledger *ledger = succeeded(question.result) ? recorder_lock() : NULL;
    if (!ledger)
        return;

    struct packer sizer = {0};
    virtual_mappings_pack(&sizer, &mappings);
    ledger_link link = recorder_allocate(&ledger, sizeof(struct ledger_mappings) + sizer.size);
    struct ledger_mappings *recorded = ledger_item(ledger, link);
    struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    if (recorded && entry) {
        recorded->bytes = sizer.size;
        virtual_mappings_pack(&(struct packer){.bytes = recorded->packed}, &mappings);
        entry->mappings = link;
    }
    recorder_unlock();
}

bool session_begin(struct open_dataset *dataset, hid_t id)
{
    if (is_running(dataset))
        return true;

    ARENA_SCOPE;
    struct dataset description;
    struct dataset_conditions conditions;

    struct ledger *ledger =
        describe(dataset, id, &description, &conditions) ? recorder_lock() : NULL;
    if (!ledger)
        return false;

    /* Another thread may have begun it meanwhile. */
    if (!session_is_running(ledger, dataset))
        start(&ledger, dataset, &description, &conditions);

    const struct ledger_entry *entry = open_dataset_entry(ledger, dataset);
    bool lacks_mappings = description.storage == STORAGE_VIRTUAL && entry && !entry->mappings;
    recorder_unlock();

    if (lacks_mappings)
        record_mappings(dataset, id, &description);
    return true;
}
