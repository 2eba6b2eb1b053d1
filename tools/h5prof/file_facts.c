#include "file_facts.h"

#include "base/memory.h"
#include "dataset/input.h"
#include "dataset/linked.h"
#include "dataset/versions.h"
#include "dataset/walk.h"

#include <string.h>

#define MOST_FILES_ASKED_FOR_FRAMEWORK 100

/* Some of the profile's datasets, sorted by their files' paths and then by their addresses. */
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

    const struct dataset_run *run = &search->datasets;
    for (size_t i = place - 1; i < run->count && run->items[i]->address == address; i++)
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
    }
}

static int ask_file(struct dataset_run datasets, struct arena *arena)
{
    ARENA_SCOPE;
    hid_t file = input_open(datasets.items[0]->file.path, NULL);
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
    return order ? order : (a->address > b->address) - (a->address < b->address);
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

static bool needs_name(struct dataset_run datasets)
{
    for (size_t i = 0; i < datasets.count; i++)
        if (!datasets.items[i]->name)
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

    /* Only advice for chunks depends on the framework. */
    for (size_t i = 0; i < profile->dataset_count; i++) {
        struct profiled_dataset *profiled = &profile->datasets[i];
        if (*profiled->file.path && (profiled->chunked || !profiled->name))
            rest.items[rest.count++] = profiled;
    }
    qsort(rest.items, rest.count, sizeof(struct profiled_dataset *), by_place);

    for (size_t asked = 0; rest.count > 0; asked++) {
        struct dataset_run file = take_file(&rest);
        bool is_asked = asked < MOST_FILES_ASKED_FOR_FRAMEWORK || needs_name(file);
        if (is_asked && ask_file(file, &profile->arena))
            return -1;
    }
    return error_status() ? -1 : 0;
}
