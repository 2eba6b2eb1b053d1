#include "tuning.h"

#include <string.h>

#define SEARCH_CHUNKS 5000 /* enough for three levels of nodes */
#define CURVE_CHUNKS 1000

/* The same kind of experiment with a version 1 B-tree and at most so many chunks. */
static struct experiment smaller(const struct experiment *like, uint64_t most)
{
    struct experiment small = *like;
    struct dataset spec = experiment_spec(like);
    struct layout layout = spec.layout;
    small.index = BTREE1;
    small.listed = small.kept = false;
    small.sized_only = true;
    small.chunks = min_u64(most, layout_chunks(&layout));
    small.spec.layout.shape.rank = 0;
    /* The index does not depend on what is in the chunks. */
    for (unsigned i = 0; i < small.spec.layout.chunk.rank && !small.cached; i++)
        small.spec.layout.chunk.dim[i] = 1;
    dataset_set_filters(&small.spec, &(struct filters){0});
    return small;
}

static int bytes_per_chunk(const struct experiment *experiment, double *bytes)
{
    json_auto_t *row = json_object();
    int result = experiment_run(experiment, row, NULL);
    *bytes = get_real(row, KEY_bytes_per_chunk);
    return result;
}

int tuning_curve(const struct experiment *like, json_t *curve)
{
    struct experiment small = smaller(like, CURVE_CHUNKS);
    for (int tenths = 0; tenths <= 10; tenths++) {
        double bytes;
        small.ratios[0] = small.ratios[1] = small.ratios[2] = tenths / 10.0;
        if (bytes_per_chunk(&small, &bytes))
            return -1;
        add_pair(curve, tenths / 10.0, bytes);
    }
    return 0;
}

/* Changes one ratio at a time, and keeps a change only if it gains. */
static int search_ratios(const struct experiment *present, double *ratios)
{
    static const double tried[] = {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1};
    struct experiment small = smaller(present, SEARCH_CHUNKS);
    double least, bytes;
    if (bytes_per_chunk(&small, &least))
        return -1;
    for (size_t n = 0; n < 3 * COUNT_OF(tried); n++) {
        struct experiment trial = small;
        trial.ratios[n / COUNT_OF(tried)] = tried[n % COUNT_OF(tried)];
        if (bytes_per_chunk(&trial, &bytes))
            return -1;
        if (bytes < least) {
            least = bytes;
            small = trial;
        }
    }
    memcpy(ratios, small.ratios, sizeof small.ratios);
    return 0;
}

static const char *fix_for(const struct experiment *experiment)
{
    static const char *const axes[] = {[BTREE2] = "two unlimited axes",
                                       [EARRAY] = "one unlimited axis",
                                       [FARRAY] = "no unlimited axis"};
    if (experiment->index == BTREE1)
        return text_format(
            "H5Pset_btree_ratios(dxpl, %g, %g, %g); /* give dxpl to H5Dwrite; chunks still "
            "cached at close ignore it */",
            experiment->ratios[0], experiment->ratios[1], experiment->ratios[2]);
    return text_format(
        "H5Pset_libver_bounds(fapl, H5F_LIBVER_V110, H5F_LIBVER_V110); /* and %s */\n"
        "f = h5py.File(path, \"w\", libver=(\"v110\", \"v110\"))",
        axes[experiment->index]);
}

static int add_trial(const struct experiment *experiment, const char *name, json_t *trials)
{
    json_t *trial = add_object(trials);
    put_text(trial, KEY_name, name);
    put_text(trial, KEY_readable_by,
             experiment->index == BTREE1 ? "HDF5 1.8 and later" : "HDF5 1.10 and later");
    put_text(trial, KEY_fix, fix_for(experiment));
    for (int i = 0; i < 3 && experiment->index == BTREE1; i++)
        add_real(put_array(trial, KEY_split_ratios), experiment->ratios[i]);
    return experiment_run(experiment, trial, NULL);
}

int tuning_advise(const struct experiment *present, json_t *advice)
{
    static const char *const names[] = {"best split ratios", "two unlimited axes",
                                        "one unlimited axis", "fixed shape"};
    json_t *trials = put_array(advice, KEY_trials), *best = NULL;
    struct experiment trial = *present;
    put_text(advice, KEY_name, style_names[present->style]);
    if (add_trial(present, "present", trials) || search_ratios(present, trial.ratios))
        return -1;
    for (trial.index = BTREE1; trial.index < INDEXES; trial.index++)
        if (add_trial(&trial, names[trial.index], trials))
            return -1;
    /* What won on the small dataset counts only if it also wins at full size. */
    const json_t *before = json_array_get(trials, 0);
    if (present->index == BTREE1 &&
        !(get_real(json_array_get(trials, 1), KEY_file_bytes) < get_real(before, KEY_file_bytes))) {
        json_object_update(json_array_get(trials, 1), (json_t *)before);
        put_text(json_array_get(trials, 1), KEY_name, names[BTREE1]);
    }
    EACH (each, trials) {
        put_real(each, KEY_saving_bytes,
                 get_real(before, KEY_file_bytes) - get_real(each, KEY_file_bytes));
        if (has_value(each, KEY_file_bytes) &&
            !(get_real(each, KEY_file_bytes) >= get_real(best, KEY_file_bytes)))
            best = each;
    }
    put_text(advice, KEY_index, get_text(best, KEY_index));
    put_value(advice, KEY_split_ratios, get_value(json_array_get(trials, 1), KEY_split_ratios));
    put_real(advice, KEY_saving_bytes, get_real(best, KEY_saving_bytes));
    put_text(advice, KEY_readable_by, get_text(best, KEY_readable_by));
    put_text(advice, KEY_fix, get_text(best, KEY_fix));
    return 0;
}
