#include "model/model.h"

#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "model/bypass.h"
#include "model/entries.h"

#include <math.h>

#define REMEMBERED_SIZES 65536 /* at most; asking the file for one takes a hundred visits' time */

struct model {
    struct consumer consumer;
    struct model_setup setup;
    struct layout layout; /* at its present extent */
    struct shape grid;    /* at its largest, which gives chunks their numbers */
    unsigned bits[MAX_RANK];
    uint64_t chunk_bytes, typical_bytes, capacity;
    struct entries list;
    struct map written; /* the chunks that the file has gained */

    struct known_size {
        uint64_t number, bytes;
    } * sizes; /* number plus one */

    size_t size_count;
    bool ever_written, open;
    const struct access *access;
    struct traffic traffic;
};

void key_bits(const struct layout *layout, unsigned *bits)
{
    struct shape grid = layout_grid(layout);
    for (unsigned i = 0; i < grid.rank; i++)
        bits[i] = grid.dim[i] < 2 ? 0 : (unsigned)(64 - __builtin_clzll(grid.dim[i] - 1));
}

static bool is_filtered(const struct model *model, const uint64_t *at)
{
    const struct layout *layout = &model->layout;
    for (unsigned i = 0; layout->raw_edges && i < layout->chunk.rank; i++)
        /* NOLINTNEXTLINE(*core.*): `at` has the layout's rank */
        if (layout_inside(layout, i, at[i]) < layout->chunk.dim[i])
            return false;
    return layout->filtered;
}

/* The chunk's size in the file, or 0 if it is not there. */
static inline int stored_bytes(struct model *model, const struct entry *entry, const uint64_t *at,
                               uint64_t *bytes)
{
    const struct stored_chunks *stored = &model->setup.stored;
    uint64_t typical = entry->filtered ? model->typical_bytes : model->chunk_bytes;
    *bytes = stored->extent == STORED_NONE ? 0 : typical;
    if (model->sizes) {
        struct known_size *known = &model->sizes[entry->number & (model->size_count - 1)];
        if (known->number != entry->number + 1 && stored->bytes(stored->context, at, &known->bytes))
            return -1;
        known->number = entry->number + 1;
        *bytes =
            known->bytes && (stored->sizes_unknown || !entry->filtered) ? typical : known->bytes;
    }
    if (!*bytes && set_has(&model->written, entry->number))
        *bytes = typical;
    return 0;
}

static inline void count_read(struct model *model, const struct entry *entry, const uint64_t *at)
{
    struct traffic *traffic = &model->traffic;
    traffic->read_calls++;
    traffic->read_bytes += entry->stored_bytes;
    traffic->moved_bytes += model->chunk_bytes;
    traffic->filter_reads += entry->filtered;
    if (entry->filtered &&
        (traffic->filter_writes || !model->sizes || model->setup.stored.sizes_unknown))
        traffic->estimated |= ESTIMATED_READ_BYTES;
    if (model->setup.on_read)
        model->setup.on_read(model->setup.context, at, 1);
}

static inline int allocate(struct model *model, uint64_t number)
{
    return model->setup.stored.extent != STORED_ALL && set_add(&model->written, number) < 0 ? -1
                                                                                            : 0;
}

static inline int write_back(struct model *model, struct entry *entry)
{
    struct traffic *traffic = &model->traffic;
    if (!entry->dirty)
        return 0;
    entry->dirty = false;
    traffic->write_calls++;
    traffic->written_bytes += entry->stored_bytes;
    traffic->moved_bytes += model->chunk_bytes;
    traffic->filter_writes += entry->filtered;
    traffic->estimated |= entry->filtered ? ESTIMATED_WRITTEN_BYTES : 0;
    return allocate(model, entry->number);
}

static inline int evict(struct model *model, size_t place)
{
    int result = write_back(model, &model->list.at[place]);
    entries_remove(&model->list, place);
    return result;
}

static inline int prune(struct model *model)
{
    struct entries *list = &model->list;
    double w0 = model->setup.cache.w0;
    while (list->count >= model->capacity) {
        size_t place = w0 > 0 ? entries_first_finished(list, (size_t)((double)list->count * w0) + 1)
                              : NO_ENTRY;
        if (place == NO_ENTRY && w0 >= 1)
            break; /* and so the cache outgrows its limit */
        model->traffic.capacity_evictions++;
        if (evict(model, place == NO_ENTRY ? list->head : place))
            return -1;
    }
    return 0;
}

static inline void use(struct model *model, size_t place, uint64_t bytes)
{
    struct entry *entry = &model->list.at[place];
    bool writing = model->access->operation == OP_WRITE;
    uint64_t *left = writing ? &entry->unwritten : &entry->unread,
             other = writing ? entry->unread : entry->unwritten;
    *left -= min_u64(*left, bytes);
    entry->dirty |= writing;
    if (model->setup.cache.w0 > 0) /* or else the head goes, finished or not */
        entries_mark(&model->list, place,
                     *left == 0 && (other == 0 || other == model->chunk_bytes));
}

static inline bool overwrites(const struct model *model, const struct visit *visit)
{
    const struct access *access = model->access;
    return access->operation == OP_WRITE &&
           visit->elements * model->layout.element_bytes == model->chunk_bytes &&
           (!access->memory_element_bytes ||
            access->memory_element_bytes == model->layout.element_bytes) &&
           (access->selection.kind != SELECT_POINTS || access->selection.items == 1);
}

__attribute__((noinline)) static int bypass(struct model *model, const struct visit *visit,
                                            uint64_t number)
{
    uint64_t before = model->traffic.read_calls;
    bypass_count(model->access, &model->layout, visit, model->setup.rules.sieve_bytes,
                 &model->traffic);
    if (model->setup.on_read)
        model->setup.on_read(model->setup.context, visit->at, model->traffic.read_calls - before);
    return model->access->operation == OP_WRITE ? allocate(model, number) : 0;
}

static inline int miss(struct model *model, const struct visit *visit, uint64_t number,
                       uint32_t slot)
{
    struct entries *list = &model->list;
    bool writing = model->access->operation == OP_WRITE;
    struct entry entry = {
        number,       model->chunk_bytes, model->chunk_bytes,
        .slot = slot, .dirty = writing,   .filtered = is_filtered(model, visit->at)};
    model->traffic.misses++;
    if (stored_bytes(model, &entry, visit->at, &entry.stored_bytes))
        return -1;
    bool allocated = entry.stored_bytes > 0;
    if (!allocated && !writing &&
        !(model->setup.rules.caches_unallocated && model->layout.fills && model->ever_written &&
          model->capacity))
        return 0;
    if (!model->capacity && !entry.filtered && (allocated || !model->layout.fills))
        return bypass(model, visit, number);
    if (allocated && !overwrites(model, visit))
        count_read(model, &entry, visit->at);
    if (!allocated)
        entry.stored_bytes = entry.filtered ? model->typical_bytes : model->chunk_bytes;
    if (!model->capacity)
        return write_back(model, &entry);

    if (list->slots[slot]) {
        model->traffic.collision_evictions++;
        if (evict(model, list->slots[slot] - 1))
            return -1;
    }
    size_t place = prune(model) ? NO_ENTRY : entries_append(list, &entry);
    if (place == NO_ENTRY)
        return -1;
    model->traffic.peak_entries = max_u64(model->traffic.peak_entries, list->count);
    use(model, place, visit->elements * model->layout.element_bytes);
    return 0;
}

static inline uint32_t slot_of(const struct model *model, const uint64_t *at)
{
    uint64_t key = chunk_key(model->grid.rank, model->bits, at), slots = model->setup.cache.slots;
    return (uint32_t)(key < slots ? key : key % max_u64(slots, 1));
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
    uint64_t number = grid_number(&model->grid, visit->at);
    uint32_t slot = model->capacity ? slot_of(model, visit->at) : 0, occupant = list->slots[slot];
    if (model->setup.counts_pieces)
        count_pieces(model, visit);
    if (!occupant || list->at[occupant - 1].number != number)
        return miss(model, visit, number, slot);
    model->traffic.hits++;
    use(model, entries_promote(list, occupant - 1), visit->elements * model->layout.element_bytes);
    return 0;
}

static int flush(struct model *model, bool closing)
{
    struct entries *list = &model->list;
    for (size_t place = list->head; place < list->tail; place = entries_from(list, place + 1))
        if (closing ? evict(model, place) : write_back(model, &list->at[place]))
            return -1;
    return 0;
}

/* Keys change when an axis gains a bit. An entry that moves takes its new slot from whichever has
 * it. */
static int rehash(struct model *model)
{
    struct entries *list = &model->list;
    for (int placing = 0; placing < 2; placing++)
        for (size_t place = list->head; place < list->tail; place = entries_from(list, place + 1)) {
            struct entry *entry = &list->at[place];
            uint64_t at[MAX_RANK];
            grid_place(&model->grid, entry->number, at);
            uint32_t slot = slot_of(model, at);
            if (slot == entry->slot)
                continue;
            if (!placing) {
                list->slots[entry->slot] = 0;
                continue;
            }
            model->traffic.collision_evictions += list->slots[slot] != 0;
            if (list->slots[slot] && evict(model, list->slots[slot] - 1))
                return -1;
            entry->slot = slot;
            list->slots[slot] = (uint32_t)place + 1;
        }
    return 0;
}

__attribute__((noinline)) static int resize(struct model *model, const struct selection *extent)
{
    unsigned bits[MAX_RANK];
    bool changed = false;
    for (unsigned i = 0; i < extent->rank; i++) {
        /* Shrinking deletes chunks and rewrites those at the new edge, which is not followed. */
        if (extent->axis[i].block < model->layout.shape.dim[i] && model->traffic.accesses)
            model->traffic.estimated = ESTIMATED_ALL;
        model->layout.shape.dim[i] = extent->axis[i].block;
    }
    /* An open dataset that is resized counts only whole chunks toward the bits of its keys. */
    struct layout counted = model->layout;
    for (unsigned i = 0; model->open && i < extent->rank; i++)
        counted.shape.dim[i] -= counted.shape.dim[i] % counted.chunk.dim[i];
    key_bits(&counted, bits);
    model->open = true;
    for (unsigned i = 0; i < extent->rank; i++) {
        changed |= i > 0 && bits[i] != model->bits[i];
        model->bits[i] = bits[i];
    }
    return changed ? rehash(model) : 0;
}

/* Flattened, since a visit takes only a few nanoseconds and a call would show. */
__attribute__((flatten)) static int take(struct consumer *consumer, const struct access *access)
{
    struct model *model = (struct model *)consumer;
    struct traffic *traffic = &model->traffic;
    if (model->setup.visit_limit && traffic->hits + traffic->misses >= model->setup.visit_limit) {
        traffic->sampled = true;
        return 1;
    }
    if (access->operation == OP_RESIZE)
        return resize(model, &access->selection);
    model->open = access->operation != OP_CLOSE;
    if (!model->open)
        key_bits(&model->layout, model->bits);
    if (access->operation > OP_WRITE)
        return flush(model, access->operation == OP_CLOSE);
    model->access = access;
    model->ever_written |= access->operation == OP_WRITE && access->selection.elements;
    traffic->accesses++;
    traffic->requested_bytes += access->selection.elements * model->layout.element_bytes;
    return visit_chunks(&access->selection, &model->layout, visit_chunk, model);
}

static int finish(struct consumer *consumer, struct traffic *traffic)
{
    struct model *model = (struct model *)consumer;
    int result = flush(model, false);
    *traffic = model->traffic;
    entries_close(&model->list);
    map_free(&model->written);
    free(model->sizes);
    free(model);
    return result;
}

struct consumer *model_new(const struct model_setup *setup)
{
    struct model *model = memory_new(1, sizeof *model);
    const struct stored_chunks *stored = &setup->stored;
    if (!model)
        return NULL;
    model->consumer = (struct consumer){take, finish};
    model->setup = *setup;
    model->layout = setup->layout;
    model->grid = layout_grid(&setup->layout);
    model->chunk_bytes = layout_chunk_bytes(&setup->layout);
    model->typical_bytes =
        (uint64_t)fmax(1, round(stored->size_ratio * (double)model->chunk_bytes));
    model->capacity = cache_capacity(&setup->cache, &setup->layout);
    model->ever_written = stored->extent != STORED_NONE;
    key_bits(&setup->layout, model->bits);
    bool asks = stored->bytes && (stored->extent == STORED_SOME ||
                                  (stored->extent == STORED_ALL && setup->layout.filtered));
    for (model->size_count = 1;
         asks && model->size_count < min_u64(REMEMBERED_SIZES, shape_elements(&model->grid));)
        model->size_count *= 2;
    if (!entries_open(&model->list, model->capacity ? setup->cache.slots : 1) &&
        (!asks || (model->sizes = memory_new(model->size_count, sizeof *model->sizes))))
        return &model->consumer;
    (void)finish(&model->consumer, &(struct traffic){0});
    return NULL;
}
