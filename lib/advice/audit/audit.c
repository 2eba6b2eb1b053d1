/* The checks for what will be slow, and the table of all the checks. */
#include "advice/audit/internal.h"

/* With no run to take a share of, a warning has to go by numbers. From these on, the time of using
 * a file goes mostly to its number of attributes, names or datasets. */
#define MANY_ATTRIBUTES 100
#define MANY_LINKS 2000
#define MANY_DATASETS 1000
#define SMALL_DATASET_BYTES (32 * KIB)

/* With no accesses to go by, a cache that holds one chunk is all that can be advised. */
static bool check_chunk_size(const struct stored *stored, struct finding *finding)
{
    const struct layout *layout = &stored->dataset->layout;
    uint64_t chunk_bytes = layout_chunk_bytes(layout);
    struct default_cache defaults =
        framework_default_cache(stored->dataset, &stored->default_cache);
    if (!has_stored_chunks(stored) || chunk_bytes <= defaults.usual.bytes)
        return false;

    struct cache cache = defaults.most;
    cache.bytes = max_u64(cache.bytes, ceil_div(chunk_bytes, MIB) * MIB);
    struct label chunk_size = label_bytes((double)chunk_bytes);
    struct label cache_size = label_bytes((double)cache.bytes);

    const char *effect;
    if (layout->filtered)
        effect = text_format("every partial read puts a whole chunk through the filters again; a "
                             "cache of %s saves that %s for each read after the first",
                             cache_size.text, chunk_size.text);
    else
        effect = text_format("reads go to the file for each piece of a chunk that they select; a "
                             "cache of %s saves all but one call for each chunk",
                             cache_size.text);

    finding->message = text_format(
        "A chunk (%s) is larger than %s default cache (%s), so %s. Windows that span "
        "several chunks need more: chunk --advise finds how much.",
        chunk_size.text, defaults.owner, label_bytes((double)defaults.usual.bytes).text, effect);
    finding->code = layout->filtered ? "chunk-exceeds-cache" : "cache-bypassed";
    finding->plan = (struct plan){.sets_cache = true, .cache = cache};
    return true;
}

static bool check_format(const struct stored *stored, struct finding *finding)
{
    const struct largest_objects *largest = stored->largest;
    const char *message = "";

    if (largest && largest->links.count >= MANY_LINKS) {
        finding->dataset = largest->links.name;
        message = many_links_phrase(&largest->links);
    }
    if (largest && largest->attributes.count >= MANY_ATTRIBUTES) {
        finding->dataset = largest->attributes.name;
        message =
            text_join(many_attributes_phrase(&largest->attributes), *message ? " " : "", message);
    }

    finding->message = text_format("%s The format of HDF5 1.8 indexes them.", message);
    finding->fix = fix_newer_format(stored->dataset, &unknown_program);
    finding->is_warning = true;
    return *message;
}

bool dataset_is_small(const struct dataset *dataset)
{
    return layout_bytes(&dataset->layout) < SMALL_DATASET_BYTES &&
           !is_pytables_index(dataset->file, dataset->name);
}

static bool check_dataset_count(const struct stored *stored, struct finding *finding)
{
    const struct stored_small_datasets *small = stored->small_datasets;
    if (!small || small->count < MANY_DATASETS)
        return false;

    finding->dataset = small->example->name;
    finding->alike = small->largest_group;
    finding->message = text_format(
        "%s datasets hold %s each. Opening one takes longer than reading it, and on slow storage "
        "several requests. If they are joined, their readers must change too.",
        label_count((double)small->count).text,
        label_bytes((double)small->bytes / (double)small->count).text);
    finding->fix = fix_one_dataset(small->example, &unknown_program, small->of_one_shape);
    finding->is_warning = true;
    return true;
}

static bool check_listing(const struct stored *stored, struct finding *finding)
{
    const struct paging_gain *gain = stored->paging;
    if (!gain || gain->paging.page_bytes == 0)
        return false;

    double now_s = request_count_seconds(stored->storage, gain->present);
    double paged_s = request_count_seconds(stored->storage, gain->paged);
    plan_pages(&finding->plan, &gain->paging);
    finding->saving_s = now_s - paged_s;
    finding->message = pages_message("Opening and listing it makes", gain, stored->storage);
    return gain->present.requests >= LEAST_GAIN * USUAL_REQUESTS && now_s >= LEAST_GAIN * paged_s &&
           gate_passes_time(finding->saving_s, now_s);
}

/* Findings that save the same are listed in this order. */
static const struct {
    const char *code;
    bool (*check)(const struct stored *stored, struct finding *finding);
    bool is_of_file;
} checks[] = {
    {"chunk-exceeds-cache", check_chunk_size, false}, {"tiny-chunks", check_chunk_index, false},
    {"edge-padding", check_padding, false},           {"variable-length", check_heap, false},
    {"tiny-chunks", check_small_indexes, true},       {"edge-padding", check_small_paddings, true},
    {"free-space", check_free_space, true},           {"old-format", check_format, true},
    {"many-objects", check_dataset_count, true},      {"small-requests", check_listing, true},
};

int audit_stored(struct findings *findings, const struct stored *stored)
{
    ARENA_SCOPE;
    const struct dataset *dataset = stored->dataset;

    /* Its users can change neither how it is stored nor how it is used. */
    if (is_pytables_index(dataset->file, dataset->name))
        return 0;

    /* Most of a large file's datasets have neither chunks nor a heap, and so no fault. */
    if (stored->footprint && stored->footprint->chunks == 0 && !dataset->type.variable_length)
        return 0;

    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (checks[i].is_of_file != (stored->file_footprint != NULL))
            continue;

        struct finding finding = finding_about(checks[i].code, dataset);
        if (!checks[i].check(stored, &finding))
            continue;
        if (finding.plan.chunk.rank && why_chunks_must_stay(dataset, &unknown_program))
            continue;
        if (findings_add(findings, &finding, dataset, &unknown_program))
            return -1;
    }
    return 0;
}
