#include "h5rewrite/survey/internal.h"

#include "base/paths.h"
#include "base/resource_limits.h"
#include "base/system.h"
#include "dataset/create.h"
#include "dataset/plugin_guard.h"
#include "rewrite/filter_trial.h"

#include <unistd.h>

/* Chunks that are so large may take this much beyond --memory and the threads' allowance. */
#define MOST_EXCESS_BYTES (8 * MIB)

static int refuse_lossy(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filter_is_lossy(&filters->items[i]))
            return fail("the filter %s is lossy, and encoding again would change its values; "
                        "leave it as it is, or give it a lossless --filter",
                        filter_name(&filters->items[i]).text);
    return 0;
}

static void warn_of_missing_plugins(struct survey *survey, const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        int id = filters->items[i].id;
        struct label name = filter_name(&(struct filter){.id = id});

        if (filter_is_lent(id))
            messages_warn(survey->messages,
                          "no %s plugin is installed here, so other programs cannot read the %s "
                          "data, and it was checked with h5rewrite's own decoder alone; %s",
                          name.text, name.text, filter_plugin_advice(id));
    }
}

/* As its copy would store them. */
static int completed_filters(const struct dataset *after, struct filters *filters)
{
    return filters_complete(&after->filters, &after->layout.chunk, after->layout.element_bytes,
                            arena_current(), filters);
}

static int check_filters(struct survey *survey, const struct dataset *before,
                         const struct dataset *after, const char *decoding)
{
    struct filters completed;
    if (refuse_lossy(&after->filters) || completed_filters(after, &completed))
        return -1;
    if (refuse_missing_plugin(&before->filters, decoding))
        return -1;
    if (refuse_missing_plugin(&completed, "encoding it") || create_check_filters(&after->filters))
        return -1;

    if (plugin_beyond_checking(&before->filters))
        remarks_add(&survey->remarks, REMARK_UNCHECKED_PLUGIN, before->name);
    warn_of_missing_plugins(survey, &after->filters);
    return 0;
}

/* Filters have their own limits, such as szip's on the type and on a chunk's size. */
static int try_to_create(const struct dataset *before, const struct dataset *after, hid_t id)
{
    H5_AUTO hid_t file = create_memory_file();
    H5_AUTO hid_t creation = file < 0 ? -1 : dataset_creation_list(id, before, after, false);
    H5_AUTO hid_t space = creation < 0 ? -1 : h5_space(&after->layout.chunk);
    if (space < 0)
        return -1;

    H5_AUTO hid_t stored_type = H5Dget_type(id);
    H5_AUTO hid_t type = stored_type < 0 ? -1 : H5Tcopy(stored_type);
    if (type < 0 || H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR) < 0)
        return h5_fail("cannot read its type");

    H5_AUTO hid_t trial = H5Dcreate_anon(file, type, space, creation, H5P_DEFAULT);
    if (trial < 0)
        return h5_fail("cannot give it %s", filters_text(&after->filters));
    return plugins_check_created(trial);
}

static int check_memory(const struct rewrite_options *options, uint64_t needed_bytes)
{
    uint64_t allowed_bytes = options->resources.memory_bytes + MEMORY_ALLOWANCE_BYTES;

    if (options->memory_given && needed_bytes > allowed_bytes + MOST_EXCESS_BYTES)
        return fail("its chunks are too large for --memory %s; they need %s",
                    label_bytes((double)options->resources.memory_bytes).text,
                    label_bytes((double)needed_bytes).text);
    return options->dry_run ? 0 : system_need_memory("its chunks", needed_bytes);
}

static int add_needs(const struct survey *survey, const struct store *source,
                     const struct dataset *after, struct space_needs *needs)
{
    struct grid grid;
    if (store_grid(after, &grid))
        return -1;
    if (source->chunks.count == 0)
        return 0;

    struct schedule schedule;
    uint64_t scratch_bytes;
    schedule_make(&schedule, source, &grid, &after->filters, &survey->options->resources);
    if (check_memory(survey->options, schedule.memory_bytes) ||
        schedule_scratch_bytes(&schedule, source, &scratch_bytes))
        return -1;
    needs->scratch_bytes = max_u64(needs->scratch_bytes, scratch_bytes);

    bool is_dense =
        after->storage != STORAGE_CHUNKED || source->chunks.count == grid_chunks(&source->grid);
    if (is_dense && !after->layout.filtered)
        needs->least_output_bytes += min_u64(layout_bytes(&after->layout), MAX_SIZE);
    return 0;
}

static void remark_on_holes(struct survey *survey, const struct store *source)
{
    const struct dataset *dataset = source->dataset;
    bool has_both = source->chunks.count > 0 && source->chunks.count < grid_chunks(&source->grid);

    if (has_both && !dataset->layout.fills)
        remarks_add(&survey->remarks, REMARK_FILLED, dataset->name);
}

int check_encoding_anew(struct survey *survey, const struct store *source)
{
    const struct dataset *dataset = source->dataset;

    remark_on_holes(survey, source);
    if (check_filters(survey, dataset, dataset, "decoding it") == 0)
        return 0;
    return error_locate("its copy cannot have the same filter parameters");
}

static int check_rechunking(struct survey *survey, const struct dataset *before,
                            const struct dataset *after, hid_t id, struct space_needs *needs)
{
    AUTO(store_close) struct store source;
    if (store_open(&source, before, id) || store_find_chunks(&source) ||
        add_needs(survey, &source, after, needs))
        return -1;

    remark_on_holes(survey, &source);
    return 0;
}

static int check_new_layout(const struct dataset *before, const struct dataset *after, hid_t id)
{
    if (after->storage != STORAGE_CHUNKED)
        return 0;

    if (layout_chunk_bytes(&after->layout) > MAX_CHUNK_BYTES)
        return fail("chunks of %s would be %s, but a chunk must be under 4 GiB",
                    label_shape(&after->layout.chunk, "x").text,
                    label_bytes((double)layout_chunk_bytes(&after->layout)).text);

    /* HDF5 has rules of its own for szip. */
    struct filters completed;
    if (completed_filters(after, &completed))
        return -1;
    if (coder_handles(&completed) && !filters_find(&completed, FILTER_SZIP))
        return plugins_check_filters(&completed);
    return try_to_create(before, after, id);
}

int check_feasible(struct survey *survey, struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct space_needs *needs)
{
    const struct dataset *after = surveyed->after;
    bool lies_outside = dataset->storage == STORAGE_VIRTUAL || dataset->storage == STORAGE_EXTERNAL;

    surveyed->stored_bytes = lies_outside ? 0 : H5Dget_storage_size(id);
    if (error_status())
        return -1;

    struct grid grid;
    if (surveyed->transfer != TRANSFER_NOTHING && dataset->layout.shape.rank > 0 &&
        store_grid(dataset, &grid))
        return -1;

    if (!after) {
        needs->least_output_bytes += surveyed->stored_bytes;
        bool decodes = surveyed->transfer == TRANSFER_BY_VALUE && surveyed->stored_bytes > 0;
        return decodes ? check_filters(survey, dataset, dataset,
                                       "its type holds addresses in the file, and decoding those")
                       : 0;
    }

    if (check_filters(survey, dataset, after, "decoding it") ||
        check_new_layout(dataset, after, id))
        return -1;
    if (surveyed->transfer != TRANSFER_RECHUNKED)
        return 0;
    return check_rechunking(survey, dataset, after, id, needs);
}

const char *scratch_folder_for(const struct survey *survey)
{
    const char *chosen = survey->options->scratch_dir;

    return chosen ? chosen : path_folder(survey->output);
}

/* The folder of --into may not be there yet. */
static const char *nearest_existing(const char *folder)
{
    folder = path_resolved(folder);
    while (*folder == '/' && folder[1] && access(folder, F_OK))
        folder = path_folder(folder);
    return folder;
}

int check_space(const struct survey *survey, const struct space_needs *needs)
{
    ARENA_SCOPE;
    const char *chosen = survey->options->scratch_dir;
    if (chosen && access(text_format("%s/.", chosen), W_OK | X_OK))
        return fail_errno("--dir: cannot use '%s'", chosen);
    if (survey->options->dry_run)
        return 0;

    uint64_t free_bytes;
    const char *folder = nearest_existing(path_folder(survey->output));
    if (system_free_disk(folder, &free_bytes))
        return -1;
    if (needs->least_output_bytes > free_bytes)
        return fail("no space for '%s': it needs at least %s, but %s is free", survey->output,
                    label_bytes((double)needs->least_output_bytes).text,
                    label_bytes((double)free_bytes).text);

    if (needs->scratch_bytes == 0 ||
        system_need_disk(chosen ? chosen : folder, needs->scratch_bytes) == 0)
        return 0;
    return error_locate("with so little --memory, '%s' goes through a scratch file", survey->input);
}
