#include "h5prof/evidence/internal.h"

#include "dataset/input.h"
#include "dataset/inspect.h"
#include "model/recorded.h"

#include <string.h>

#define MOST_BOXES 256 /* of accesses, which the mappings are tried on */

/* Each source that is used keeps its own cache. */
#define MOST_BYTES_OF_ALL_CACHES GIB

struct boxes {
    struct {
        uint64_t start[MAX_RANK];
        struct shape extent;
    } items[MOST_BOXES];

    size_t count;
};

/* The sources that the accesses meet. */
struct sources {
    struct named_object *names;
    size_t count;
    uint64_t members; /* with those that are not named, as in a series */

    struct virtual_mapping busiest;
    size_t busiest_boxes;
};

static int take_boxes(struct source *source, struct boxes *boxes)
{
    uint64_t step = ceil_div(source->length, MOST_BOXES);
    const struct access *access;
    int found = source->rewind(source) ? -1 : 1;

    for (uint64_t seen = 0; found > 0 && boxes->count < MOST_BOXES;) {
        found = source->next(source, &access);
        if (found <= 0 || !access_is_counted(access) || access->selection.elements == 0 ||
            seen++ % step != 0)
            continue;

        selection_bounds(&access->selection, boxes->items[boxes->count].start,
                         &boxes->items[boxes->count].extent);
        boxes->count++;
    }
    return found < 0 ? -1 : 0;
}

static void consider(struct sources *sources, const struct virtual_mapping *mapping,
                     const struct shape *shape, const struct boxes *boxes)
{
    size_t met = 0;
    for (size_t i = 0; i < boxes->count; i++)
        met += mapping_meets(mapping, shape, boxes->items[i].start, &boxes->items[i].extent);
    if (met == 0)
        return;

    if (met > sources->busiest_boxes) {
        sources->busiest = *mapping;
        sources->busiest_boxes = met;
    }
    sources->names[sources->count++] =
        (struct named_object){.file = mapping->file, .name = mapping->name};
    sources->members += mapping->series_length;
}

static int find_sources(const struct virtual_mappings *mappings, const struct shape *shape,
                        struct source *accesses, struct sources *sources)
{
    struct boxes *boxes = arena_new(arena_current(), 1, sizeof *boxes);
    sources->names = arena_new(arena_current(), mappings->count, sizeof *sources->names);
    if (!boxes || !sources->names || take_boxes(accesses, boxes))
        return -1;

    for (size_t i = 0; i < mappings->count; i++)
        if (mappings->items[i].is_regular)
            consider(sources, &mappings->items[i], shape, boxes);
    return 0;
}

static int inspect_source(const struct virtual_mapping *mapping, const struct dataset *virtual,
                          struct dataset *source)
{
    *source = virtual_source_of(mapping, virtual);

    H5_AUTO hid_t id = reopen_named(source->path, source->name);
    return id < 0 ? 0 : inspect_dataset(&linked_hdf5, id, 0, arena_current(), source);
}

static struct alike alike_of(const struct sources *sources, const struct dataset *virtual)
{
    struct alike alike = {.label = text_format("the sources of %s", virtual->name),
                          .members = sources->members};
    struct name_groups groups;

    if (name_groups_make(&groups, sources->names, sources->count) == 0 && groups.count == 1 &&
        sources->count > 1)
        alike.label = name_group_label(&groups, 0);
    name_groups_free(&groups);
    return alike;
}

static int run_model(struct gathering *gathering, const struct profiled_dataset *profiled,
                     const struct dataset *source, struct source *accesses, uint64_t caches,
                     struct recording *recording, struct what_if **what_if)
{
    const struct dataset_conditions *conditions = &profiled->conditions;
    struct costs costs = usual_costs_on(&gathering->run->storage);
    struct stream stream;
    if (recorded_stream(accesses, source, gathering->run->seed, &stream))
        return -1;

    struct model_workload workload = {
        .setup = {.layout = source->layout,
                  .cache = conditions->cache,
                  .rules = cache_rules_of(conditions->hdf5),
                  .stored = {.extent = STORED_ALL, .fraction = 1, .size_ratio = 1}},
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = max_u64(conditions->cache.bytes,
                                min_u64(DEFAULT_MEMORY, MOST_BYTES_OF_ALL_CACHES / caches)),
        .least_cache = conditions->cache,
        .keeps_chunks = has_lossy_filter(source),
        .costs = &costs,
    };
    if (model_workload(gathering, profiled, &workload, recording, what_if))
        return -1;
    return *what_if ? what_if_without_large_cache(&workload, caches, recording, *what_if) : 0;
}

/* By our own HDF5. */
static bool is_readable(const struct dataset *virtual)
{
    H5_AUTO hid_t file = input_open(virtual->path, NULL);
    H5_AUTO hid_t id = file < 0 ? H5I_INVALID_HID : H5Dopen2(file, virtual->name, H5P_DEFAULT);

    error_clear();
    return id >= 0;
}

static int model_busiest_source(struct gathering *gathering,
                                const struct profiled_dataset *profiled,
                                struct recording *recording, struct subject *subject)
{
    const struct dataset *dataset = &subject->dataset;
    struct sources sources = {0};
    struct dataset *source = arena_new(gathering->arena, 1, sizeof *source);
    const struct virtual_mappings *mappings = map_get_pointer(
        &gathering->profile->mappings, (uint64_t)(profiled - gathering->profile->datasets));
    if (!mappings)
        return 0;
    if (!source || find_sources(mappings, &dataset->layout.shape, &recording->source, &sources))
        return -1;
    if (sources.count > 0 && inspect_source(&sources.busiest, dataset, source))
        return -1;
    if (source->storage != STORAGE_CHUNKED)
        return 0;

    struct mapped_source mapped;
    struct what_if *what_if = NULL;
    int found = mapped_source_open(&mapped, &recording->source, &sources.busiest,
                                   &dataset->layout.shape, &source->layout.shape);
    if (found > 0)
        found = run_model(gathering, profiled, source, &mapped.source,
                          max_u64(mappings->all, sources.members), recording, &what_if);
    if (found < 0 || !what_if)
        return found;

    /* New chunks would have every source written again, so they are the last resort. */
    what_if->shape_helps &= !what_if->cache_helps && what_if->interruption == INTERRUPTED_NEVER;
    subject->data.what_if = what_if;
    subject->data.source = source;
    subject->data.sources = alike_of(&sources, dataset);

    subject->program.virtual_set = virtual_set_of(mappings, dataset, is_readable(dataset));
    subject->program.creates = !subject->program.virtual_set;
    subject->program.virtual_file = dataset->file;
    return 0;
}

int model_sources(struct gathering *gathering, const struct profiled_dataset *profiled,
                  struct recording *recording, struct subject *subject)
{
    if (profiled->usage.writes == 0 && profiled->conditions.cache.slots > 0)
        (void)model_busiest_source(gathering, profiled, recording, subject);
    return forgive_missing_input();
}
