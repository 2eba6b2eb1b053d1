#include "h5prof/preload/record/record.h"

#include "base/map.h"
#include "dataset/dataset.h"

#include <string.h>

/* These are for one ledger, and start empty in a child of fork. */
static struct {
    unsigned generation;
    struct map latest;     /* from a dataset's key to the link of its entry */
    struct map kept_opens; /* from the key of one that has none */
    struct map files;      /* from a hash of a file's two texts to their link */
} known;

static void follow_ledger(const struct ledger *ledger)
{
    if (known.generation == ledger->generation)
        return;

    map_free(&known.latest);
    map_free(&known.kept_opens);
    map_free(&known.files);
    known.generation = ledger->generation;
}

struct entry_place entries_find(struct ledger *ledger, uint64_t key)
{
    follow_ledger(ledger);

    return (struct entry_place){
        .generation = ledger->generation,
        .link = (ledger_link)map_get(&known.latest, key),
    };
}

void entries_forget(struct ledger *ledger, uint64_t key)
{
    follow_ledger(ledger);
    map_remove(&known.latest, key);
    map_remove(&known.kept_opens, key);
}

void entries_keep_opens(struct ledger *ledger, uint64_t key, uint64_t opens)
{
    struct entry_place place = entries_find(ledger, key);
    struct ledger_entry *entry = entry_at(ledger, &place);

    uint64_t *kept = entry ? &entry->usage.opens : map_at(&known.kept_opens, key);
    if (kept)
        *kept += opens;
}

ledger_link entries_file(struct ledger **ledger, const char *name, const char *path)
{
    follow_ledger(*ledger);
    uint64_t *link = map_at(&known.files, hash_text(mix64(hash_text(0, name)), path));
    if (!link || *link)
        return link ? (ledger_link)*link : 0;

    size_t bytes = sizeof(struct ledger_file) + strlen(name) + 1 + strlen(path) + 1;
    ledger_link added = recorder_allocate(ledger, bytes);
    if (!added)
        return 0;

    struct ledger_file *file = ledger_item(*ledger, added);
    stpcpy(stpcpy(file->texts, name) + 1, path);
    file->usage.processes = 1;
    file->next = (*ledger)->latest_file;
    (*ledger)->latest_file = added;
    *link = added;
    return added;
}

void entries_rename(struct ledger **ledger, const struct entry_place *place, const char *name)
{
    if (!entry_at(*ledger, place))
        return;

    ledger_link link = recorder_allocate(ledger, strlen(name) + 1);
    if (!link)
        return;

    stpcpy(ledger_item(*ledger, link), name);
    entry_at(*ledger, place)->name = link;
}

struct slow_usage *entries_slow_usage(struct ledger **ledger, const struct entry_place *place)
{
    const struct ledger_entry *entry = entry_at(*ledger, place);
    if (!entry)
        return NULL;

    ledger_link link = entry->slow_usage;
    if (!link)
        link = recorder_allocate(ledger, sizeof(struct slow_usage));
    entry_at(*ledger, place)->slow_usage = link;
    return ledger_item(*ledger, link);
}

/* Fills in what the description tells. */
static ledger_link allocate_entry(struct ledger **ledger, const struct dataset *description)
{
    const struct shape *extent = &description->layout.shape;
    size_t extent_bytes = extent->rank * sizeof *extent->dim;
    struct packer sizer = {0};
    dataset_pack(&sizer, description);

    ledger_link file = entries_file(ledger, description->file, description->path);
    size_t bytes = sizeof(struct ledger_entry) + extent_bytes + sizer.size;
    ledger_link link = file ? recorder_allocate(ledger, bytes) : 0;
    if (!link)
        return 0;

    struct ledger_entry *entry = ledger_item(*ledger, link);
    entry->file = file;
    entry->signature = dataset_signature(description);
    entry->description_bytes = (uint32_t)sizer.size;
    entry->rank = extent->rank;

    struct packer packer = {.bytes = mempcpy(entry->dim, extent->dim, extent_bytes)};
    dataset_pack(&packer, description);
    return link;
}

static void link_entry(struct ledger *ledger, ledger_link link)
{
    struct ledger_entry *last = ledger_item(ledger, ledger->last_entry);

    if (last)
        last->next = link;
    else
        ledger->first_entry = link;
    ledger->last_entry = link;
    ledger->entry_count++;
}

struct entry_place entries_add(struct ledger **ledger, uint64_t key, uint64_t address,
                               const struct dataset *description,
                               const struct dataset_conditions *conditions)
{
    follow_ledger(*ledger);
    struct entry_place place = {.generation = (*ledger)->generation};
    if ((*ledger)->entry_count < MAX_TRACED_DATASETS)
        place.link = allocate_entry(ledger, description);
    if (!place.link) {
        (*ledger)->untracked_datasets++;
        return place;
    }

    if (description->name)
        entries_rename(ledger, &place, description->name);

    struct ledger_entry *entry = entry_at(*ledger, &place);
    entry->number = (uint32_t)(*ledger)->entry_count;
    entry->address = address;
    entry->conditions = *conditions;
    entry->usage.processes = 1;
    entry->usage.opens = map_get(&known.kept_opens, key);
    link_entry(*ledger, place.link);

    map_remove(&known.kept_opens, key);
    uint64_t *latest = map_at(&known.latest, key);
    if (latest)
        *latest = place.link;
    return place;
}

static bool is_irregular(const struct selection *selection)
{
    if (selection->kind != SELECT_REGULAR)
        return true;

    for (unsigned i = 0; i < selection->rank; i++)
        if (selection->axis[i].count > 1)
            return true;
    return false;
}

static struct ledger_selection *add_selection(struct ledger **ledger,
                                              const struct entry_place *place)
{
    size_t dims = max_u64(1, entry_at(*ledger, place)->rank);
    size_t bytes = sizeof(struct ledger_selection) + dims * sizeof(uint64_t);
    ledger_link link = recorder_allocate(ledger, bytes);
    if (!link)
        return NULL;

    struct ledger_entry *entry = entry_at(*ledger, place);
    struct ledger_selection *added = ledger_item(*ledger, link);
    added->next = entry->selections;
    entry->selections = link;
    return added;
}

void entries_count_selection(struct ledger **ledger, const struct entry_place *place,
                             const struct selection *selection, uint64_t calls)
{
    bool irregular = is_irregular(selection);
    struct ledger_selection *rarest = NULL;
    unsigned count = 0;

    struct ledger_selection *kept = ledger_item(*ledger, entry_at(*ledger, place)->selections);
    for (; kept; kept = ledger_item(*ledger, kept->next)) {
        if (kept->irregular == irregular && selection_has_dims(selection, kept->rank, kept->dim)) {
            kept->calls += calls;
            return;
        }
        if (!rarest || kept->calls < rarest->calls)
            rarest = kept;
        count++;
    }

    kept = count < SELECTION_SHAPES_KEPT ? add_selection(ledger, place) : rarest;
    if (!kept)
        return;

    struct shape shape = selection_shape(selection);
    kept->calls = calls;
    kept->irregular = irregular;
    kept->rank = (uint8_t)shape.rank;
    memcpy(kept->dim, shape.dim, shape.rank * sizeof *shape.dim);
}
