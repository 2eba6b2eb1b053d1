#include "base/label.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "h5prof/preload/sites/sites.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* They are looked at when they have grown by this share, and by so many. */
#define GROWTH_DIVISOR 8
#define LEAST_NEW_IDS 128
#define MOST_PATIENCE 64 /* times that, while none pile up */

struct made_id {
    const struct hdf5_library *library;
    hid_t id;
    ledger_link site;
    uint16_t function;
    uint16_t weight;
    bool has_sure_site;
};

struct made_ids {
    struct made_id *items;
    size_t count, capacity;
};

/* The ledger's lock guards these. They start empty in a child of fork. */
static struct {
    unsigned generation;
    struct made_ids ids;
    uint64_t unseen_weight, due_weight; /* of those that have been made since the last look */
    uint64_t open_weight, patience;     /* at the last look */
    bool is_looking;
    struct map links; /* from a site, a function and a class to its ledger_open_ids */
} known;

bool function_makes_id(enum function function)
{
    static const char *const ends[] = {
        "copy",      "create",      "create_simple", "array_create2", "get_type",
        "get_space", "get_super",   "native_type",   "member_type",   "_plist",
        "H5Topen2",  "get_file_id", "H5Freopen",     "H5Aopen_idx",   "get_region",
    };

    static _Atomic enum { NOT_KNOWN, MAKES, DOES_NOT } answers[FUNCTION_COUNT];

    if (answers[function] == NOT_KNOWN) {
        const char *name = function_names[function];
        bool makes = false;
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            makes |= strlen(name) >= strlen(ends[i]) &&
                     strcmp(name + strlen(name) - strlen(ends[i]), ends[i]) == 0;

        /* Those give a status or a class, and H5E and H5ES have identifiers of their own. */
        static const char others[] =
            " H5Iget_type H5Lcopy H5Rcopy H5Rcreate H5Rget_type H5EScreate "
            "H5Sextent_copy H5Sselect_copy H5Ssel_iter_create ";
        answers[function] =
            makes && !strstr(others, label_format(" %s ", name).text) ? MAKES : DOES_NOT;
    }
    return answers[function] == MAKES;
}

static enum id_class class_of(const struct made_id *made)
{
    int kind = id_kind(made->id);

    if (kind <= ID_DATASET)
        return (enum id_class)(IDS_FILES + kind - ID_FILE);
    return kind == library_attribute_kind(made->library) ? IDS_ATTRIBUTES : IDS_LISTS;
}

static void add(struct made_ids *ids, struct made_id made)
{
    if (ARRAY_APPEND(ids->items, ids->count, ids->capacity, made))
        error_clear();
}

static void add_to_ledger(struct ledger **ledger, const struct made_id *made)
{
    enum id_class kind = class_of(made);
    uint64_t *link = map_at(&known.links, mix64(mix64(made->site) + made->function) + kind);
    if (link && !*link) {
        *link = recorder_allocate(ledger, sizeof(struct ledger_open_ids));
        struct ledger_open_ids *added = ledger_item(*ledger, (ledger_link)*link);
        if (!added)
            return;

        *added = (struct ledger_open_ids){(*ledger)->latest_open_ids, made->site, made->function,
                                          (uint8_t)kind, 0};
        (*ledger)->latest_open_ids = (ledger_link)*link;
    }

    struct ledger_open_ids *ids = link ? ledger_item(*ledger, (ledger_link)*link) : NULL;
    if (ids)
        ids->count += made->weight;
}

static void publish(struct ledger **ledger, const struct made_ids *open)
{
    struct ledger_open_ids *each = ledger_item(*ledger, (*ledger)->latest_open_ids);
    for (; each; each = ledger_item(*ledger, each->next))
        each->count = 0;

    /* A guessed site may be a line that closes its own. So such an identifier goes with the latest
     * open one from the same function whose site is sure. */
    ledger_link sure_sites[FUNCTION_COUNT] = {0};
    for (size_t i = 0; i < open->count; i++) {
        struct made_id made = open->items[i];
        if (made.has_sure_site)
            sure_sites[made.function] = made.site;
        else if (sure_sites[made.function])
            made.site = sure_sites[made.function];
        add_to_ledger(ledger, &made);
    }

    struct rusage usage;
    if (open->count > 0 && getrusage(RUSAGE_SELF, &usage) == 0)
        (*ledger)->resident_bytes = (uint64_t)usage.ru_maxrss * KIB;
}

/* HDF5 is asked without the lock, while other threads may add more. */
static void drop_closed(struct ledger **ledger)
{
    struct made_ids ids = known.ids;
    size_t count = ids.count;
    known.ids = (struct made_ids){0};
    known.is_looking = true;
    recorder_unlock();

    ids.count = 0;
    for (size_t i = 0; i < count; i++)
        if (ids.items[i].library->H5Iis_valid(ids.items[i].id) > 0)
            ids.items[ids.count++] = ids.items[i];

    *ledger = recorder_lock(); /* which cannot fail, since there was one */
    publish(ledger, &ids);

    uint64_t weight = 0;
    for (size_t i = 0; i < ids.count; i++)
        weight += ids.items[i].weight;
    known.unseen_weight = 0;
    bool piles_up = weight > known.open_weight + LEAST_NEW_IDS / GROWTH_DIVISOR;
    known.patience = piles_up ? 1 : min_u64(2 * known.patience + 1, MOST_PATIENCE);
    known.open_weight = weight;
    known.due_weight = known.patience * (weight / GROWTH_DIVISOR) + LEAST_NEW_IDS;

    for (size_t i = 0; i < known.ids.count; i++)
        add(&ids, known.ids.items[i]);
    free(known.ids.items);
    known.ids = ids;
    known.is_looking = false;
}

void open_ids_count(struct ledger **ledger, const struct call *call, ledger_link site, bool is_sure)
{
    if (known.generation != (*ledger)->generation) {
        map_free(&known.links);
        known.is_looking = false;
    }
    if (known.generation != (*ledger)->generation || call->function == FUNCTION_H5close) {
        known.generation = (*ledger)->generation;
        known.ids.count = 0;
        known.due_weight = LEAST_NEW_IDS;
    }
    if (id_kind(call->made_id) == ID_NONE || call->weight == 0)
        return;

    add(&known.ids, (struct made_id){call->library, call->made_id, site, (uint16_t)call->function,
                                     call->weight, is_sure});
    known.unseen_weight += call->weight;
    if (known.unseen_weight >= known.due_weight && !known.is_looking)
        drop_closed(ledger);
}
