#include "h5prof/merge/merge.h"

#include "base/memory.h"
#include "dataset/input.h"
#include "dataset/inspect.h"
#include "hdf5/objects.h"
#include "hdf5/walk.h"

#include <string.h>

/* Some of the profile's datasets, sorted by their files' paths, their addresses and their order. */
struct dataset_run {
    struct profiled_dataset **items;
    size_t count;
};

struct name_search {
    struct walk walk; /* first, so that a visit can get from it to the rest */
    struct dataset_run datasets;
    struct map places; /* from an address to the index of its first dataset, plus one */
    struct arena *arena;
};

/* The file may have been replaced since, so the dataset must be alike too. */
static int name_datasets_at(struct name_search *search, const char *path, hid_t object)
{
    uint64_t address;
    if (h5_object_address(object, &address))
        return -1;

    uint64_t place = map_get(&search->places, address);
    if (place == 0)
        return 0;
    map_remove(&search->places, address);

    struct dataset found = {0};
    if (inspect_dataset(&linked_hdf5, object, 0, arena_current(), &found))
        return -1;

    /* Any before the last to be created there has been deleted. */
    const struct dataset_run *run = &search->datasets;
    size_t first = place - 1;
    size_t end = first;
    for (; end < run->count && run->items[end]->address == address; end++)
        if (run->items[end]->conditions.created)
            first = end;

    for (size_t i = first; i < end; i++)
        if (!run->items[i]->name && run->items[i]->signature == dataset_signature(&found))
            run->items[i]->name = arena_text(search->arena, path);
    return 0;
}

/* It stops the walk, with no failure, once all are found. */
static int visit_object(struct walk *walk, const char *path, hid_t object)
{
    struct name_search *search = (struct name_search *)walk;

    if (object > 0 && H5Iget_type(object) == H5I_DATASET)
        (void)name_datasets_at(search, path, object);
    if (error_is_hdf5s())
        error_clear();
    return error_status() || search->places.count == 0 ? -1 : 0;
}

static void find_names(hid_t file, struct dataset_run datasets, struct arena *arena)
{
    struct name_search search = {.walk.visit = visit_object, .datasets = datasets, .arena = arena};

    for (size_t i = datasets.count; i-- > 0;) {
        uint64_t *place =
            datasets.items[i]->name ? NULL : map_at(&search.places, datasets.items[i]->address);
        if (place)
            *place = i + 1;
    }

    if (search.places.count > 0)
        (void)input_walk(file, &search.walk);
    map_free(&search.places);
}

static void find_frameworks(hid_t file, struct dataset_run datasets)
{
    enum framework of_file = input_framework(file, NULL);

    for (size_t i = 0; i < datasets.count; i++) {
        struct profiled_dataset *profiled = datasets.items[i];
        bool may_be_pandas = of_file == FRAMEWORK_PYTABLES && profiled->chunked;

        profiled->framework = may_be_pandas ? input_framework(file, profiled->name) : of_file;
        profiled->has_index = may_be_pandas && input_has_index(file, of_file, profiled->name);
    }
}

static int ask_file(struct dataset_run datasets, struct arena *arena)
{
    ARENA_SCOPE;
    hid_t file = reopen_file(datasets.items[0]->file.path);
    if (file > 0) {
        find_names(file, datasets, arena);
        find_frameworks(file, datasets);
    }
    error_clear();

    /* This failure must stand: after it, HDF5 would crash in an ordinary exit. */
    return h5_close(&file);
}

static int by_place(const void *left, const void *right)
{
    const struct profiled_dataset *a = *(const struct profiled_dataset *const *)left;
    const struct profiled_dataset *b = *(const struct profiled_dataset *const *)right;

    int order = strcmp(a->file.path, b->file.path);
    if (order != 0)
        return order;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a > b) - (a < b);
}

/* The first datasets of `rest`, which are in one file. */
static struct dataset_run take_file(struct dataset_run *rest)
{
    struct dataset_run file = {.items = rest->items, .count = 1};
    while (file.count < rest->count &&
           file.items[file.count]->file.path == file.items[0]->file.path)
        file.count++;

    rest->items += file.count;
    rest->count -= file.count;
    return file;
}

/* Only advice for chunks depends on the framework. */
static bool needs_facts(struct dataset_run datasets)
{
    for (size_t i = 0; i < datasets.count; i++)
        if (!datasets.items[i]->name || datasets.items[i]->chunked)
            return true;
    return false;
}

int file_facts_add(struct profile *profile)
{
    ARENA_SCOPE;
    struct dataset_run rest = {
        .items =
            arena_new(arena_current(), profile->dataset_count, sizeof(struct profiled_dataset *)),
    };
    if (!rest.items)
        return -1;

    for (size_t i = 0; i < profile->dataset_count; i++)
        if (*profile->datasets[i].file.path)
            rest.items[rest.count++] = &profile->datasets[i];
    qsort(rest.items, rest.count, sizeof(struct profiled_dataset *), by_place);

    while (rest.count > 0) {
        struct dataset_run file = take_file(&rest);
        if (needs_facts(file) && ask_file(file, &profile->arena))
            return -1;
    }
    return error_status() ? -1 : 0;
}
