#include "h5rewrite/survey/internal.h"

#include "app/filter_values.h"
#include "app/values.h"
#include "base/memory.h"
#include "dataset/input.h"

#include <string.h>

struct skipped_datasets {
    const char *first;
    uint64_t count;
};

struct deciding {
    struct survey *survey;
    const struct surveyed_dataset *surveyed;
    const struct dataset *before;
    struct dataset after;
    hid_t id;
    struct skipped_changes *skipped;
};

/* `reason` completes "it keeps its chunks, because". */
static int decline(const struct deciding *deciding, bool is_named, const char *what,
                   const char *reason)
{
    /* A virtual dataset often has the name that its sources have in the other inputs. */
    if (is_named &&
        !(deciding->before->storage == STORAGE_VIRTUAL && deciding->survey->pairs->count > 1))
        return fail("cannot change its %s, because %s", what, reason);

    struct skipped_changes *skipped = deciding->skipped;
    ssize_t index = names_add(&skipped->reasons, text_format("%s, because %s", what, reason));
    if (index < 0 || memory_reserve(&skipped->datasets, &skipped->capacity, skipped->reasons.count,
                                    sizeof *skipped->datasets))
        return -1;

    if (skipped->datasets[index].count++ == 0)
        skipped->datasets[index].first = deciding->before->name;
    return 0;
}

void skipped_changes_finish(struct skipped_changes *skipped, const struct survey *survey)
{
    for (size_t i = 0; i < skipped->reasons.count && !error_status(); i++) {
        const struct skipped_datasets *datasets = &skipped->datasets[i];
        struct label more =
            label_format(" (and %s more)", label_count((double)datasets->count - 1).text);

        messages_note(survey->messages, "Skipped '%s'%s in '%s': it keeps its %s.", datasets->first,
                      datasets->count > 1 ? more.text : "", survey->input,
                      skipped->reasons.texts[i]);
    }

    names_free(&skipped->reasons);
    free(skipped->datasets);
}

static int check_plan_fits(const struct dataset_rule *rule, const struct dataset *dataset)
{
    struct label type = datatype_name(&dataset->type);
    if (!rule || !rule->is_planned)
        return 0;

    const struct shape *shape =
        rule->has_planned_shape ? &rule->planned_shape : &dataset->layout.shape;
    const char *planned_type = rule->planned_type ? rule->planned_type : type.text;
    if (shape_equal(shape, &dataset->layout.shape) && strcasecmp(planned_type, type.text) == 0)
        return 0;

    return fail("the plan no longer fits: it was %s %s, and is now %s %s; ask for advice again",
                label_shape(shape, "x").text, planned_type,
                label_shape(&dataset->layout.shape, "x").text, type.text);
}

static bool is_plain_to_rewrite(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filters.count; i++)
        if (filter_is_lossy(&dataset->filters.items[i]))
            return false;
    return dataset->storage != STORAGE_EXTERNAL && !input_missing_filter(&dataset->filters);
}

static const char *why_nothing_can_change(const struct deciding *deciding)
{
    const struct dataset *dataset = deciding->before;

    if (deciding->surveyed->object >= deciding->survey->inventory.linked_count &&
        !is_plain_to_rewrite(dataset))
        return "it may have been deleted, and has a lossy filter, a missing plugin or raw files";
    if (dataset->layout.shape.rank == 0)
        return dataset->null_space ? "it has no elements" : "it is a scalar";
    if (dataset->storage == STORAGE_VIRTUAL)
        return "it is virtual, and its sources hold the data";
    if (framework_uses_pytables(dataset->framework) && is_pytables_index(NULL, dataset->name))
        return "it is part of a PyTables index, whose queries go wrong with any other layout";
    return NULL;
}

static const char *why_not_contiguous(const struct deciding *deciding)
{
    const struct dataset *dataset = deciding->before;

    if (!shape_equal(&dataset->max_shape, &dataset->layout.shape))
        return "it can grow, and contiguous data cannot";
    if (framework_uses_pytables(dataset->framework) && dataset->storage == STORAGE_CHUNKED)
        return "PyTables expects it to have chunks";
    return NULL;
}

static const char *why_not_in(const struct deciding *deciding, const struct shape *chunk)
{
    const struct dataset *dataset = deciding->before;

    if (input_has_index(deciding->id, dataset->framework, dataset->name))
        return "PyTables has an index of it, whose queries go wrong with any other chunk shape";
    if (chunk->rank == 0)
        return why_not_contiguous(deciding);
    if (chunk->rank != dataset->layout.shape.rank)
        return text_format("the new chunks have %u axes, and it has %u", chunk->rank,
                           dataset->layout.shape.rank);
    return NULL;
}

/* A chunk may be longer than an axis only as far as that can grow. */
static struct shape fitted(const struct shape *chunk, const struct dataset *dataset)
{
    struct shape fit = *chunk;

    for (unsigned i = 0; i < min_u64(fit.rank, dataset->layout.shape.rank); i++) {
        bool is_whole = chunk->dim[i] == WHOLE_AXIS;
        uint64_t most = is_whole ? dataset->layout.shape.dim[i] : dataset->max_shape.dim[i];
        fit.dim[i] = max_u64(1, min_u64(chunk->dim[i], most));
    }
    return fit;
}

static int apply_layout_rule(struct deciding *deciding, const struct dataset_rule *rule)
{
    const struct dataset *before = deciding->before;
    struct shape chunk = fitted(&rule->chunk, before);

    bool is_as_asked = chunk.rank > 0 ? shape_equal(&chunk, &deciding->after.layout.chunk)
                                      : deciding->after.storage == STORAGE_CONTIGUOUS;
    if (is_as_asked)
        return 0;

    const char *reason = why_nothing_can_change(deciding);
    if (!reason)
        reason = why_not_in(deciding, &chunk);
    if (reason)
        return decline(deciding, deciding->surveyed->layout_is_named, "layout", reason);

    deciding->after.layout.chunk = chunk;
    deciding->after.storage = chunk.rank > 0 ? STORAGE_CHUNKED : STORAGE_CONTIGUOUS;
    if (chunk.rank == 0)
        dataset_set_filters(&deciding->after, &(struct filters){0});
    return 0;
}

/* Filters need chunks, so a dataset that has none gets some. */
static struct shape chunk_for_filters(const struct deciding *deciding)
{
    if (deciding->after.storage == STORAGE_CHUNKED)
        return deciding->after.layout.chunk;

    struct shape chunk = dataset_default_chunk(deciding->before);
    return fitted(&chunk, deciding->before);
}

static bool is_too_small_for_szip(const struct deciding *deciding, const struct filters *filters)
{
    const struct filter *szip = filters_find(filters, FILTER_SZIP);
    struct shape chunk = chunk_for_filters(deciding);

    return szip && szip->parameter_count > H5Z_SZIP_PARM_PPB &&
           shape_elements(&chunk) < szip->parameters[H5Z_SZIP_PARM_PPB];
}

static const char *why_not_filtered(const struct deciding *deciding, const struct filters *filters)
{
    const struct dataset *before = deciding->before;
    const struct dataset_rule *layout_rule = deciding->surveyed->layout_rule;

    if (layout_rule && layout_rule->chunk.rank == 0 && deciding->after.storage != STORAGE_CHUNKED)
        return "it is to be contiguous, and only chunks are filtered";
    if (before->type.variable_length && before->framework == FRAMEWORK_NETCDF)
        return "netCDF does not allow filters on variable-length values";
    if (datatype_is_all_in_heap(&before->type) && !deciding->surveyed->filter_is_named)
        return "a filter would see only the addresses of its variable-length values";
    if (is_too_small_for_szip(deciding, filters))
        return "its chunks are smaller than a block of szip";
    return NULL;
}

/* A plugin that has no name may have been given other parameters. */
static bool are_named_alike(const struct filters *asked, const struct filters *present)
{
    if (strcmp(filters_text(asked), filters_text(present)) != 0)
        return false;

    for (size_t i = 0; i < asked->count; i++) {
        const struct filter *filter = &asked->items[i];
        struct filter usual = filter_with_defaults(filter->id);
        if (filter->parameter_count > usual.parameter_count)
            return filters_equal(asked, present);
    }
    return true;
}

static int apply_filter_rule(struct deciding *deciding, const struct dataset_rule *rule)
{
    const struct dataset *before = deciding->before;
    struct filters filters = rule->filters;

    if (rule->is_planned && strcmp(rule->planned_filters, filters_text(&before->filters)) == 0)
        return 0;
    if (rule->is_planned && parse_filters("the plan's filter", rule->planned_filters, &filters))
        return -1;
    if (are_named_alike(&filters, &before->filters))
        return 0;

    const char *reason = why_nothing_can_change(deciding);
    if (!reason && filters.count > 0)
        reason = why_not_filtered(deciding, &filters);
    if (reason)
        return decline(deciding, deciding->surveyed->filter_is_named, "filters", reason);

    dataset_set_filters(&deciding->after, &filters);
    if (filters.count == 0 || deciding->after.storage == STORAGE_CHUNKED)
        return 0;

    struct shape chunk = chunk_for_filters(deciding);
    dataset_set_chunk(&deciding->after, &chunk);
    return 0;
}

int keep_change(struct survey *survey, struct surveyed_dataset *surveyed,
                const struct dataset *after)
{
    struct arena *arena = &survey->arena;
    struct dataset *copy = arena_new(arena, 1, sizeof *copy);
    if (!copy)
        return -1;

    *copy = *after;
    copy->layout.raw_edges = false;
    copy->fill.value = NULL;
    surveyed->after = copy;
    return filters_copy(&after->filters, arena, &copy->filters);
}

int decide_change(struct survey *survey, struct surveyed_dataset *surveyed,
                  const struct dataset *dataset, hid_t id, struct skipped_changes *skipped)
{
    struct deciding deciding = {survey, surveyed, dataset, *dataset, id, skipped};
    const struct dataset *after = &deciding.after;

    if (survey->request.shrinks && !is_in_plan(survey, surveyed))
        return 0;
    if (surveyed->after && surveyed->after->layout.filtered) {
        dataset_set_filters(&deciding.after, &surveyed->after->filters);
        if (dataset->storage != STORAGE_CHUNKED)
            dataset_set_chunk(&deciding.after, &surveyed->after->layout.chunk);
    }
    surveyed->after = NULL;

    if (check_plan_fits(surveyed->layout_rule, dataset) ||
        check_plan_fits(surveyed->filter_rule, dataset))
        return -1;
    if (surveyed->layout_rule && apply_layout_rule(&deciding, surveyed->layout_rule))
        return -1;
    if (surveyed->filter_rule && apply_filter_rule(&deciding, surveyed->filter_rule))
        return -1;

    if (after->storage == dataset->storage &&
        shape_equal(&after->layout.chunk, &dataset->layout.chunk) &&
        filters_equal(&after->filters, &dataset->filters))
        return 0;
    return keep_change(survey, surveyed, after);
}
