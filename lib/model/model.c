#include "model/model.h"

#include "base/memory.h"
#include "model/bypass.h"
#include "model/chunk_sizes.h"
#include "model/entries.h"

struct model {
    struct consumer consumer;
    struct model_setup setup;
    struct layout layout; /* at its present extent */
    struct shape grid;    /* at its largest, which gives chunks their numbers */
    unsigned key_bits[MAX_RANK];
    uint64_t chunk_bytes;
    uint64_t capacity; /* in chunks */

    struct entries list;
    struct chunk_sizes sizes;
    bool ever_written;
    bool open;

    const struct access *access; /* the one whose chunks are being visited */
    struct traffic traffic;
    uint64_t inherited_visits;
};

static inline uint32_t slot_of(const struct model *model, const uint64_t *at)
{
    uint64_t key = chunk_key(model->grid.rank, model->key_bits, at);
    uint64_t slots = model->setup.cache.slots;

    /* Most keys are small enough to spare the division. */
    return (uint32_t)(key < slots ? key : key % max_u64(slots, 1));
}

static inline bool is_filtered(const struct layout *layout, const uint64_t *at)
{
    if (!layout->raw_edges)
        return layout->filtered;

    for (unsigned i = 0; i < layout->chunk.rank; i++)
        /* NOLINTNEXTLINE(*core.*): `at` has the layout's rank */
        if (layout_inside(layout, i, at[i]) < layout->chunk.dim[i])
            return false;
    return layout->filtered;
}

static inline void read_chunk(struct model *model, const struct entry *entry, const uint64_t *at)
{
    struct traffic *traffic = &model->traffic;

    traffic->read_calls++;
    traffic->read_bytes += entry->stored_bytes;
    traffic->moved_bytes += model->chunk_bytes;

    if (entry->filtered) {
        traffic->filter_reads++;
        /* After a write, a chunk's size depends on data that the model does not have. */
        if (traffic->filter_writes || !chunk_sizes_are_exact(&model->sizes))
            traffic->estimated |= ESTIMATED_READ_BYTES;
    }

    if (model->setup.on_read && !model->access->inherited)
        model->setup.on_read(model->setup.context, at, 1);
}

static inline int write_if_dirty(struct model *model, struct entry *entry)
{
    struct traffic *traffic = &model->traffic;
    if (!entry->dirty)
        return 0;

    entry->dirty = false;
    traffic->write_calls++;
    traffic->written_bytes += entry->stored_bytes;
    traffic->moved_bytes += model->chunk_bytes;

    if (entry->filtered) {
        traffic->filter_writes++;
        traffic->estimated |= ESTIMATED_WRITTEN_BYTES;
    }
    return chunk_sizes_allocate(&model->sizes, entry->number);
}

static inline int evict(struct model *model, size_t place)
{
    int result = write_if_dirty(model, &model->list.at[place]);

    entries_remove(&model->list, place);
    return result;
}

static inline int clear_slot(struct model *model, uint32_t slot)
{
    if (!entries_slot_is_taken(&model->list, slot))
        return 0;

    model->traffic.collision_evictions++;
    return evict(model, entries_in_slot(&model->list, slot));
}

/* Makes room for one more entry. The first finished one in the oldest w0 of the list goes, or else
 * the oldest of all. */
static inline int prune(struct model *model)
{
    struct entries *list = &model->list;
    double w0 = model->setup.cache.w0;

    while (list->count >= model->capacity) {
        size_t place = NO_ENTRY;
        if (w0 > 0)
            place = entries_first_finished(list, (size_t)((double)list->count * w0) + 1);
        if (place == NO_ENTRY && w0 >= 1)
            break; /* only finished entries may go, and so the cache outgrows its limit */

        model->traffic.capacity_evictions++;
        if (evict(model, place == NO_ENTRY ? list->head : place))
            return -1;
    }
    return 0;
}

/* Counts the selected bytes off an entry, which may finish it. */
static inline void touch_entry(struct model *model, size_t place, const struct visit *visit)
{
    struct entry *entry = &model->list.at[place];
    bool writing = model->access->operation == OP_WRITE;
    uint64_t *left = writing ? &entry->unwritten : &entry->unread;
    uint64_t other_left = writing ? entry->unread : entry->unwritten;

    *left -= min_u64(*left, visit->elements * model->layout.element_bytes);
    entry->dirty |= writing;

    /* With a w0 of 0 the oldest goes, finished or not. */
    if (model->setup.cache.w0 > 0) {
        bool finished = *left == 0 && (other_left == 0 || other_left == model->chunk_bytes);
        entries_set_finished(&model->list, place, finished);
    }
}

static inline int insert(struct model *model, const struct entry *entry, const struct visit *visit)
{
    if (clear_slot(model, entry->slot))
        return -1;
    if (prune(model))
        return -1;

    size_t place = entries_append(&model->list, entry);
    if (place == NO_ENTRY)
        return -1;

    model->traffic.peak_entries = max_u64(model->traffic.peak_entries, model->list.count);
    touch_entry(model, place, visit);
    return 0;
}

/* Whether HDF5 sees that the whole chunk is written, and so does not read it first. */
static inline bool overwrites(const struct model *model, const struct visit *visit)
{
    const struct access *access = model->access;
    uint64_t element_bytes = model->layout.element_bytes;

    if (access->operation != OP_WRITE || visit->elements * element_bytes != model->chunk_bytes)
        return false;
    if (access->memory_element_bytes && access->memory_element_bytes != element_bytes)
        return false;
    return access->selection.kind != SELECT_POINTS || access->selection.items == 1;
}

/* Whether reading a chunk that is not in the file puts its fill values in the cache. */
static inline bool caches_unallocated(const struct model *model)
{
    return model->setup.rules.caches_unallocated && model->layout.fills && model->ever_written &&
           model->capacity > 0;
}

__attribute__((noinline)) static int bypass(struct model *model, const struct visit *visit,
                                            uint64_t number)
{
    const struct model_setup *setup = &model->setup;
    uint64_t earlier_reads = model->traffic.read_calls;

    bypass_count(model->access, &model->layout, visit, setup->rules.sieve_bytes, &model->traffic);
    if (setup->on_read && !model->access->inherited)
        setup->on_read(setup->context, visit->at, model->traffic.read_calls - earlier_reads);

    return model->access->operation == OP_WRITE ? chunk_sizes_allocate(&model->sizes, number) : 0;
}

static inline int miss(struct model *model, const struct visit *visit, uint64_t number,
                       uint32_t slot)
{
    bool writing = model->access->operation == OP_WRITE;
    struct entry entry = {
        .number = number,
        .unread = model->chunk_bytes,
        .unwritten = model->chunk_bytes,
        .slot = slot,
        .dirty = writing,
        .filtered = is_filtered(&model->layout, visit->at),
    };

    model->traffic.misses++;
    if (chunk_sizes_get(&model->sizes, number, visit->at, entry.filtered, &entry.stored_bytes))
        return -1;

    bool allocated = entry.stored_bytes > 0;
    if (!allocated && !writing && !caches_unallocated(model))
        return 0;

    /* Without a cache, a chunk is still moved whole if it must be filtered or filled. */
    if (model->capacity == 0 && !entry.filtered && (allocated || !model->layout.fills))
        return bypass(model, visit, number);

    if (!allocated)
        entry.stored_bytes = chunk_sizes_typical(&model->sizes, entry.filtered);
    else if (!overwrites(model, visit))
        read_chunk(model, &entry, visit->at);

    if (model->capacity == 0)
        return write_if_dirty(model, &entry);
    return insert(model, &entry, visit);
}

static void count_pieces(struct model *model, const struct visit *visit)
{
    uint64_t pieces = bypass_pieces(model->access, &model->layout, visit);

    model->traffic.pieces += pieces;
    model->traffic.piece_reach += pieces * piece_reach(&model->layout, visit->inside);
}

static inline int visit_chunk(void *context, const struct visit *visit)
{
    struct model *model = context;
    struct entries *list = &model->list;

    if (model->setup.counts_pieces)
        count_pieces(model, visit);

    uint64_t number = grid_number(&model->grid, visit->at);
    uint32_t slot = model->capacity ? slot_of(model, visit->at) : 0;
    if (!entries_slot_is_taken(list, slot) ||
        list->at[entries_in_slot(list, slot)].number != number)
        return miss(model, visit, number, slot);

    model->traffic.hits++;
    touch_entry(model, entries_promote(list, entries_in_slot(list, slot)), visit);
    return 0;
}

static int transfer(struct model *model, const struct access *access)
{
    model->open = true;
    model->access = access;
    if (access->operation == OP_WRITE && access->selection.elements > 0)
        model->ever_written = true;

    model->traffic.accesses++;
    model->traffic.requested_bytes += access->selection.elements * model->layout.element_bytes;
    return visit_chunks(&access->selection, &model->layout, visit_chunk, model);
}

__attribute__((noinline)) static int flush(struct model *model)
{
    struct entries *list = &model->list;

    model->open = true;
    for (size_t place = list->head; place < list->tail; place = entries_from(list, place + 1))
        if (write_if_dirty(model, &list->at[place]))
            return -1;
    return 0;
}

__attribute__((noinline)) static int close_dataset(struct model *model)
{
    model->open = false;
    key_bits(&model->layout, model->key_bits);

    while (model->list.count > 0)
        if (evict(model, model->list.head))
            return -1;
    return 0;
}

static uint32_t slot_of_entry(const struct model *model, const struct entry *entry)
{
    uint64_t at[MAX_RANK];

    grid_place(&model->grid, entry->number, at);
    return slot_of(model, at);
}

/* After the keys have changed: all entries that move leave their slots, and then each takes its new
 * one from whichever has it. */
static int rehash(struct model *model)
{
    struct entries *list = &model->list;

    for (size_t place = list->head; place < list->tail; place = entries_from(list, place + 1)) {
        const struct entry *entry = &list->at[place];
        if (slot_of_entry(model, entry) != entry->slot)
            list->slots[entry->slot] = 0;
    }

    for (size_t place = list->head; place < list->tail; place = entries_from(list, place + 1)) {
        struct entry *entry = &list->at[place];
        uint32_t slot = slot_of_entry(model, entry);
        if (slot == entry->slot)
            continue;

        if (clear_slot(model, slot))
            return -1;
        entry->slot = slot;
        entries_link(list, slot, place);
    }
    return 0;
}

__attribute__((noinline)) static int resize(struct model *model, const struct access *access)
{
    const struct selection *extent = &access->selection;

    for (unsigned i = 0; i < extent->rank; i++) {
        /* Shrinking deletes chunks and rewrites those at the new edge, which is not followed. */
        bool shrinks = extent->axis[i].block < model->layout.shape.dim[i] && !access->by_others;
        if (shrinks && model->traffic.accesses)
            model->traffic.estimated = ESTIMATED_ALL;
        model->layout.shape.dim[i] = extent->axis[i].block;
    }

    /* An open dataset that is resized counts only whole chunks toward the bits of its keys. */
    struct layout counted = model->layout;
    if (model->open)
        for (unsigned i = 0; i < extent->rank; i++)
            counted.shape.dim[i] -= counted.shape.dim[i] % counted.chunk.dim[i];
    model->open = true;

    unsigned bits[MAX_RANK] = {0};
    key_bits(&counted, bits);

    /* The first axis is the most significant, so its bits change no key. */
    bool keys_changed = false;
    for (unsigned i = 0; i < extent->rank; i++) {
        if (i > 0 && bits[i] != model->key_bits[i])
            keys_changed = true;
        model->key_bits[i] = bits[i];
    }
    return keys_changed ? rehash(model) : 0;
}

/* It changes the cache, and none of the figures. */
__attribute__((noinline)) static int inherit(struct model *model, const struct access *access)
{
    struct traffic *traffic = &model->traffic;
    struct traffic counted = *traffic;
    int result = transfer(model, access);

    model->inherited_visits += traffic->hits + traffic->misses - counted.hits - counted.misses;
    counted.peak_entries = traffic->peak_entries;
    *traffic = counted;
    return result;
}

/* Flattened, since a visit takes only a few nanoseconds and a call would show. What is rare or long
 * is marked noinline, to keep it out. */
__attribute__((flatten)) static int take(struct consumer *consumer, const struct access *access)
{
    struct model *model = (struct model *)consumer;
    struct traffic *traffic = &model->traffic;

    uint64_t visits = traffic->hits + traffic->misses + model->inherited_visits;
    if (model->setup.visit_limit && visits >= model->setup.visit_limit && traffic->accesses) {
        traffic->sampled = true;
        return 1;
    }

    if (operation_transfers(access->operation))
        return access->inherited ? inherit(model, access) : transfer(model, access);
    if (access->operation == OP_RESIZE)
        return resize(model, access);
    if (access->operation == OP_CLOSE)
        return close_dataset(model);
    return flush(model);
}

static void model_free(struct model *model)
{
    entries_close(&model->list);
    chunk_sizes_close(&model->sizes);
    free(model);
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    struct model *model = (struct model *)consumer;
    int result = flush(model);

    *traffic = model->traffic;
    model_free(model);
    return result;
}

struct consumer *model_new(const struct model_setup *setup)
{
    struct model *model = memory_new(1, sizeof *model);
    if (!model)
        return NULL;

    model->consumer = (struct consumer){.take = take, .finish = finish};
    model->setup = *setup;
    model->layout = setup->layout;
    model->grid = layout_grid(&setup->layout);
    model->chunk_bytes = layout_chunk_bytes(&setup->layout);
    model->capacity = cache_capacity(&setup->cache, &setup->layout);
    model->ever_written = setup->stored.extent != STORED_NONE;
    key_bits(&setup->layout, model->key_bits);

    /* Without a cache, every visit looks in one slot, which stays empty. */
    uint64_t slots = model->capacity ? setup->cache.slots : 1;
    if (entries_open(&model->list, slots) ||
        chunk_sizes_open(&model->sizes, &setup->stored, &setup->layout)) {
        model_free(model);
        return NULL;
    }
    return &model->consumer;
}
