/* The search for the objects that no link leads to: see inventory.h. */
#include "base/memory.h"
#include "base/system.h"
#include "contents/extents.h"
#include "contents/held_values.h"
#include "contents/value_boxes.h"
#include "dataset/input.h"
#include "hdf5/objects.h"
#include "rewrite/rechunk.h"

#include <string.h>

#define CHECKED_HEADER_SIGNATURE "OHDR"

struct reference_search {
    struct inventory *inventory;
    const struct resources *decoding;
    bool drops;

    /* The addresses that were met, and are not in the inventory yet. */
    uint64_t *waiting;
    size_t waiting_count, waiting_capacity;
    struct map waiting_set;

    struct extents linked;         /* empty until they are needed */
    bool is_on_trial;              /* the object may be remains, so all of it is read */
    uint64_t last_read;            /* the address that HDF5 last read at */
    const struct value_plan *plan; /* of the dataset that is being read */
};

static int meet_address(struct reference_search *search, uint64_t address)
{
    if (inventory_find(search->inventory, address) != NO_OBJECT)
        return 0;

    uint64_t *is_waiting = map_at(&search->waiting_set, address);
    if (!is_waiting || *is_waiting)
        return is_waiting ? 0 : -1;
    if (memory_reserve(&search->waiting, &search->waiting_capacity, search->waiting_count + 1,
                       sizeof address))
        return -1;

    *is_waiting = true;
    search->waiting[search->waiting_count++] = address;
    return 0;
}

static int meet_reference(void *context, enum reference_kind kind, void *reference)
{
    ARENA_SCOPE;
    struct reference_search *search = context;
    struct referent referent;

    if (reference_locate(search->inventory->file, kind, reference, &referent))
        return -1;
    if (referent.kind == REFERENT_ELSEWHERE)
        return names_add(&search->inventory->foreign_files, referent.file) < 0 ? -1 : 0;
    return referent.kind == REFERENT_IN_FILE ? meet_address(search, referent.address) : 0;
}

/* A committed type is live for as long as its user is. Takes the id, and gives whether values of
 * that type have to be read: 1, 0 or -1. */
static int meet_type(struct reference_search *search, hid_t taken)
{
    H5_AUTO hid_t type = taken;
    htri_t is_committed = type < 0 ? -1 : H5Tcommitted(type);
    htri_t refers = is_committed < 0 ? -1 : H5Tdetect_class(type, H5T_REFERENCE);
    if (refers < 0)
        return h5_fail("cannot read a type");

    uint64_t address;
    if (is_committed && h5_object_address(type, &address))
        return -1;
    if (is_committed && inventory_find(search->inventory, address) == NO_OBJECT &&
        inventory_add_unlinked(search->inventory, address))
        return -1;
    return refers || search->is_on_trial;
}

/* Takes values that were read with that result. */
static int search_held(struct reference_search *search, int result, struct held_values *values)
{
    if (result == 0)
        result =
            each_reference(values->plan, values->elements, values->count, meet_reference, search);
    return held_values_close(values) ? -1 : result;
}

static int search_attribute(void *search, hid_t object, const char *name)
{
    ARENA_SCOPE;
    struct held_values values = {0};

    H5_AUTO hid_t id = H5Aopen(object, name, H5P_DEFAULT);
    int result = id < 0 ? h5_fail("cannot open it") : meet_type(search, H5Aget_type(id));
    if (result > 0)
        result = search_held(search, attribute_read(object, name, &values), &values);
    return result ? attribute_blame(name) : 0;
}

static int search_box(void *context, const struct box *box, const struct read_box *read)
{
    struct reference_search *search = context;
    (void)box;

    return each_reference(search->plan, read->elements, read->count, meet_reference, search);
}

static int search_store(struct reference_search *search, const struct store *store)
{
    struct value_reader reader;
    int result = value_reader_open(&reader, store);

    search->plan = reader.plan;
    if (result == 0 && store->chunks.count > 0 && input_missing_filter(&store->dataset->filters)) {
        search->inventory->lacks_plugin |= reader.plan->has_references;
    } else if (result == 0) {
        result = values_visit_stored(&reader, store, search_box, search, NULL);
    }
    return value_reader_close(&reader) ? -1 : result;
}

/* Plain values are decoded only to see that they can be, and never for that by a plugin. */
static int try_to_decode(struct reference_search *search, const struct store *store)
{
    const struct filters *filters = &store->dataset->filters;
    if (!search->decoding || filters->count == 0 ||
        (!store_runs_filters(store) && filters_need_plugin(filters)))
        return 0;

    return store_sum_values(&(struct summing){store, .resources = search->decoding});
}

static int search_dataset(struct reference_search *search, uint64_t address)
{
    struct dataset dataset;
    struct held_values fill = {0};
    H5_AUTO hid_t id =
        open_inspected(search->inventory->file, address, VALUE_READER_CACHE_BYTES, &dataset);
    if (id < 0 || search_held(search, fill_value_read(id, &dataset, &fill), &fill))
        return -1;
    if (dataset.storage == STORAGE_VIRTUAL || dataset_elements(&dataset) == 0)
        return 0;

    AUTO(store_close) struct store store;
    if (store_open(&store, &dataset, id) || store_find_chunks(&store))
        return -1;
    return datatype_holds_addresses(&dataset.type) ? search_store(search, &store)
                                                   : try_to_decode(search, &store);
}

static int search_object(struct reference_search *search, size_t index)
{
    ARENA_SCOPE;
    const struct object object = search->inventory->objects[index];
    if (!object.may_refer && !search->is_on_trial)
        return 0;

    H5_AUTO hid_t id = inventory_open(search->inventory, index);
    if (id < 0 || attributes_each(id, search_attribute, search) < 0)
        return -1;
    if (object.type != H5I_DATASET)
        return 0;

    /* A dataset keeps the cache that it was first opened with. */
    int must_read = meet_type(search, H5Dget_type(id));
    if (h5_close(&id) || must_read < 0)
        return -1;
    return must_read ? search_dataset(search, object.address) : 0;
}

/* Adds the object with all that its links lead to. Gives 1; 0 if it does not open, or some of that
 * lies in a linked object; or -1. */
static int try_to_add(struct reference_search *search, uint64_t address)
{
    struct inventory *inventory = search->inventory;
    size_t first = inventory->count;
    if (extents_have(&search->linked, address))
        return 0;

    H5_AUTO hid_t id = reference_open(inventory->file, address);
    if (id < 0) {
        h5_record("cannot open it");
        if (!error_is_hdf5s() || error_is_newer_format())
            return -1;

        error_clear();
        return 0;
    }
    if (h5_close(&id) || inventory_add_unlinked(inventory, address))
        return -1;

    for (size_t i = first; i < inventory->count; i++) {
        int overlaps = extents_overlap(&search->linked, inventory, i);
        if (overlaps != 0)
            return overlaps > 0 ? 0 : -1;
    }

    for (size_t i = first; i < inventory->count; i++)
        if (search_object(search, i))
            return -1;
    return 1;
}

/* An old header has none, so what has been written over it may pass for a newer format. */
static bool has_checksum(const struct reference_search *search, uint64_t address)
{
    char start[sizeof CHECKED_HEADER_SIGNATURE] = "";
    int fd = counting_descriptor(search->inventory->file);

    return fd < 0 ||
           system_read(fd, start, sizeof start - 1, search->linked.user_block_bytes + address) <
               0 ||
           strcmp(start, CHECKED_HEADER_SIGNATURE) == 0;
}

/* What opens but cannot be read may be live and damaged, unless HDF5 gave up in a linked object. */
static int forgive_remains(struct reference_search *search, uint64_t address)
{
    ARENA_SCOPE;
    const char *name = unlinked_name(address);
    if (!error_is_hdf5s())
        return -1;
    if (error_is_newer_format() && has_checksum(search, address))
        return error_locate("'%s'", name);

    bool may_be_live = !extents_have(&search->linked, search->last_read);
    if (may_be_live && names_add(&search->inventory->unreadable, name) < 0)
        return -1;
    error_clear();
    return error_status() ? -1 : 0;
}

/* Gives 1, 0 for remains, or -1. */
static int admit(struct reference_search *search, uint64_t address)
{
    struct inventory *inventory = search->inventory;
    size_t first_object = inventory->count;
    size_t first_waiting = search->waiting_count;

    int added = try_to_add(search, address);
    if (added > 0 && !search->drops)
        return 1;
    if (added > 0 ? names_add(&inventory->dropped, inventory->objects[first_object].path) < 0
                  : added < 0 && forgive_remains(search, address))
        return -1;

    inventory_take_back(inventory, first_object);
    while (search->waiting_count > first_waiting)
        map_remove(&search->waiting_set, search->waiting[--search->waiting_count]);
    return set_add(&inventory->remains, address) < 0 ? -1 : 0;
}

static void note_read(void *context, const struct driver_read *read)
{
    struct reference_search *search = context;

    search->last_read = read->address - search->linked.user_block_bytes;
}

static hid_t open_apart(const struct inventory *inventory, hid_t file, struct io_counts *counts)
{
    hid_t apart = input_open_apart(file, counts);

    if (apart >= 0 && h5_size_metadata_cache(apart, inventory->cache_bytes))
        (void)h5_close(&apart);
    return apart;
}

/* Remains may point at a live object's index, which HDF5 would then keep in its cache as they read
 * it. So they are tried in an opening of their own, and the next object gets a fresh one. */
static int try_waiting(struct reference_search *search)
{
    struct inventory *inventory = search->inventory;
    if (extents_of_linked(&search->linked, inventory))
        return -1;

    hid_t file = inventory->file;
    struct io_counts counts = {.on_read = note_read, .context = search};
    H5_AUTO hid_t apart = H5I_INVALID_HID;
    int result = 0;
    search->is_on_trial = true;

    for (size_t i = 0; i < search->waiting_count && result >= 0; i++) {
        if (inventory_find(inventory, search->waiting[i]) != NO_OBJECT)
            continue;
        if (apart < 0)
            inventory->file = apart = open_apart(inventory, file, &counts);

        result = apart < 0 ? -1 : admit(search, search->waiting[i]);
        if (result == 0)
            result = h5_close(&apart);
    }

    inventory->file = file;
    return result < 0 ? -1 : h5_size_metadata_cache(file, inventory->cache_bytes);
}

static int search_all(struct reference_search *search)
{
    struct inventory *inventory = search->inventory;

    for (size_t i = 0; i < inventory->count; i++)
        if (search_object(search, i))
            return error_locate("'%.200s'", inventory->objects[i].path);
    return search->waiting_count > 0 ? try_waiting(search) : 0;
}

int inventory_follow_references(struct inventory *inventory, const struct resources *decoding,
                                bool drops)
{
    struct reference_search search = {.inventory = inventory, .decoding = decoding, .drops = drops};
    int result = search_all(&search);

    free(search.waiting);
    map_free(&search.waiting_set);
    extents_free(&search.linked);
    return result;
}
