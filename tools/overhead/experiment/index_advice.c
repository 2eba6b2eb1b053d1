/* The split ratios and the chunk index with the least overhead, each proved by a full run. */
#include "overhead/experiment/experiment.h"

#include "base/text.h"

#include <math.h>

#define SEARCH_MAX_CHUNKS 5000 /* enough for three levels of nodes */

/* The same kind of experiment with a version 1 B-tree and at most so many chunks. */
static struct experiment scaled_down(const struct experiment *experiment, uint64_t max_chunks)
{
    struct dataset full = experiment_dataset(experiment);
    struct experiment small = *experiment;

    small.index = INDEX_BTREE1;
    small.chunks = min_u64(max_chunks, layout_chunks(&full.layout));
    small.dataset.layout.shape.rank = 0;
    small.flushes_each_chunk = false;
    small.keeps_file = false;
    small.skips_lookups = true;

    /* The index does not depend on what is in the chunks, except that their size decides how many
     * a cache holds back. */
    dataset_set_filters(&small.dataset, &(struct filters){0});
    if (!small.cached)
        for (unsigned i = 0; i < small.dataset.layout.chunk.rank; i++)
            small.dataset.layout.chunk.dim[i] = 1;
    return small;
}

static int measure_overhead(const struct experiment *experiment, double *bytes_per_chunk)
{
    struct experiment_result result;
    if (experiment_run(experiment, &result, NULL))
        return -1;

    *bytes_per_chunk = result.skipped ? NAN : result.bytes_per_chunk;
    return 0;
}

int split_ratios_curve(const struct experiment *experiment, struct split_curve *curve)
{
    struct experiment small = scaled_down(experiment, SPLIT_CURVE_MAX_CHUNKS);

    for (size_t i = 0; i < SPLIT_CURVE_POINTS; i++) {
        double ratio = (double)i / (SPLIT_CURVE_POINTS - 1);

        small.ratios = (struct split_ratios){.side = {ratio, ratio, ratio}};
        curve->points[i].ratio = ratio;
        if (measure_overhead(&small, &curve->points[i].bytes_per_chunk))
            return -1;
    }
    return 0;
}

/* The ratios with the least overhead. It changes one at a time, and keeps only what gains. */
static int split_ratios_search(const struct experiment *experiment, struct split_ratios *best)
{
    static const double candidates[] = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
    struct experiment small = scaled_down(experiment, SEARCH_MAX_CHUNKS);

    double least_bytes;
    if (measure_overhead(&small, &least_bytes))
        return -1;
    *best = small.ratios;

    for (size_t side = 0; side < SPLIT_SIDES; side++) {
        for (size_t i = 0; i < COUNT_OF(candidates); i++) {
            small.ratios = *best;
            small.ratios.side[side] = candidates[i];

            double bytes;
            if (measure_overhead(&small, &bytes))
                return -1;
            if (bytes < least_bytes) {
                least_bytes = bytes;
                *best = small.ratios;
            }
        }
    }
    return 0;
}

static const struct {
    const char *trial_name;
    const char *axes; /* that make HDF5 choose the index */
} index_words[] = {
    [INDEX_BTREE1] = {.trial_name = "best split ratios"},
    [INDEX_BTREE2] = {.trial_name = "two unlimited axes", .axes = "two unlimited axes"},
    [INDEX_EXTENSIBLE_ARRAY] = {.trial_name = "one unlimited axis", .axes = "one unlimited axis"},
    [INDEX_FIXED_ARRAY] = {.trial_name = "fixed shape", .axes = "no unlimited axis"},
};

static int run_trial(const struct experiment *experiment, const char *name,
                     struct index_trial *trial)
{
    *trial = (struct index_trial){.name = name, .ratios = experiment->ratios};
    return experiment_run(experiment, &trial->result, NULL);
}

static bool has_smaller_file(const struct index_trial *trial, const struct index_trial *other)
{
    if (trial->result.skipped)
        return false;
    return other->result.skipped || trial->result.file_bytes < other->result.file_bytes;
}

static double saving_bytes(const struct index_trial *trial, const struct index_trial *present)
{
    if (trial->result.skipped || present->result.skipped)
        return NAN;
    return (double)present->result.file_bytes - (double)trial->result.file_bytes;
}

static void compare_trials(struct index_advice *advice)
{
    struct index_trial *trials = advice->trials;
    const struct index_trial *present = &trials[TRIAL_PRESENT];
    struct index_trial *searched = &trials[TRIAL_BEST_RATIOS];

    /* What won on the small dataset counts only if it also wins at full size. */
    if (present->result.index == INDEX_BTREE1 && !has_smaller_file(searched, present)) {
        searched->ratios = present->ratios;
        searched->result = present->result;
    }

    advice->best = TRIAL_PRESENT;
    for (size_t i = 0; i < TRIALS; i++) {
        trials[i].saving_bytes = saving_bytes(&trials[i], present);
        if (has_smaller_file(&trials[i], &trials[advice->best]))
            advice->best = i;
    }
}

int index_advise(const struct experiment *present, struct index_advice *advice)
{
    if (run_trial(present, "present", &advice->trials[TRIAL_PRESENT]))
        return -1;

    struct experiment changed = *present;
    if (split_ratios_search(present, &changed.ratios))
        return -1;

    for (size_t i = 0; i < TESTED_INDEXES; i++) {
        changed.index = tested_indexes[i];
        if (run_trial(&changed, index_words[changed.index].trial_name,
                      &advice->trials[TRIAL_BEST_RATIOS + i]))
            return -1;
    }

    compare_trials(advice);
    return 0;
}

const char *trial_readable_by(const struct index_trial *trial)
{
    return trial->result.index == INDEX_BTREE1 ? "HDF5 1.8 and later" : "HDF5 1.10 and later";
}

const char *trial_fix(const struct index_trial *trial)
{
    const double *ratio = trial->ratios.side;

    if (trial->result.index == INDEX_BTREE1)
        return text_format("H5Pset_btree_ratios(dxpl, %g, %g, %g); "
                           "/* give dxpl to H5Dwrite; chunks still cached at close ignore it */",
                           ratio[SPLIT_LEFT], ratio[SPLIT_MIDDLE], ratio[SPLIT_RIGHT]);

    const char *axes = index_words[trial->result.index].axes;
    return text_format(
        "H5Pset_libver_bounds(fapl, H5F_LIBVER_V110, H5F_LIBVER_V110); /* and %s */\n"
        "f = h5py.File(path, mode, libver=(\"v110\", \"v110\"))  # and %s",
        axes, axes);
}
