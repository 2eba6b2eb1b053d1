/* Words and lines that several cures share. */
#include "advice/cures/cures.h"
#include "base/paths.h"

#include <string.h>

const char *subject_literals(const struct subject *subject)
{
    if (subject->program.dataset_names)
        return subject->program.dataset_names;
    return subject->dataset.name ? text_literal(path_name(subject->dataset.name)) : "";
}

const char *subject_name(const struct subject *subject)
{
    if (subject->alike.label)
        return subject->alike.label;
    if (subject->dataset.name)
        return subject->dataset.name;
    return subject->dataset.file ? subject->dataset.file : "the dataset";
}

const char *cost_phrase(const struct choice *choice)
{
    const double *seconds = choice->claimed_s;
    struct label in_hdf5 =
        label_seconds(seconds[COST_IO] + seconds[COST_FILTERS] + seconds[COST_LIBRARY]);

    if (seconds[COST_WRAPPER] <= 0)
        return text_format("They take %s", in_hdf5.text);
    return text_format("They take %s in HDF5, and about %s in the library around it", in_hdf5.text,
                       label_seconds(seconds[COST_WRAPPER]).text);
}

const char *prediction_phrase(const struct prediction *prediction)
{
    return text_format("%s%s %s and %s%s", prediction->sampled ? "about " : "",
                       label_count(prediction->calls).text,
                       prediction->calls == 1 ? "call" : "calls",
                       label_bytes(prediction->moved_bytes).text,
                       prediction->filter_passes > 0 ? " through the filters" : "");
}

const char *cache_phrase(const struct cache *cache)
{
    if (!cache->bytes)
        return "the cache turned off";
    return text_format("a cache of %s with %s slots", label_bytes((double)cache->bytes).text,
                       label_count((double)cache->slots).text);
}

const char *word_by_model(struct choice *choice, const char *cause, const char *cure,
                          const struct prediction *cured)
{
    struct subject *subject = &choice->subject;
    const struct prediction *present = &subject->data.what_if->tuning.present;

    if (subject->data.source) {
        subject->dataset = *subject->data.source;
        subject->alike = subject->data.sources;
    }
    return text_format("%s %s %s asked for take %s; with %s they take %s%s.", cause,
                       subject->alike.label ? "In this one, the" : "The",
                       label_bytes(present->requested_bytes).text, prediction_phrase(present), cure,
                       prediction_phrase(cured),
                       present->sampled || cured->sampled ? " (sampled)" : "");
}

const char *word_interruption(const struct choice *choice, const struct finding *finding,
                              const char *cause, const char *cure)
{
    const struct what_if *what_if = choice->subject.data.what_if;
    const struct prediction *present = &what_if->tuning.present;
    const struct cache *cache =
        finding->plan.sets_cache ? &finding->plan.cache : &present->setup.cache;

    return text_format("%s The %s asked for take %s; %s, with a cache of %s, they take %s.", cause,
                       label_bytes(present->requested_bytes).text, prediction_phrase(present), cure,
                       label_bytes((double)cache->bytes).text,
                       prediction_phrase(&what_if->uninterrupted));
}

const char *pandas_key(const struct dataset *table)
{
    const char *slash = table->name ? strrchr(table->name, '/') : NULL;
    if (!slash)
        return "key";

    int length = (int)(slash - table->name);

    return text_literal(text_format("%.*s", length, table->name));
}

/* A read gives a copy, but a piece of an array is a view: a loop that changes one in place would
 * find that change when it comes back to those elements. A single number is no view. */
static bool may_revisit_views(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;
    const struct dataset *dataset = &subject->dataset;

    if (datatype_is_number(&dataset->type) &&
        usage->requested_read_bytes <= usage->reads * dataset->layout.element_bytes)
        return false;
    return usage->requested_read_bytes > data->distinct_bytes || !data->in_order;
}

/* NumPy pairs lists of indices with each other and with numbers, where a dataset takes each axis by
 * itself. netCDF4 makes a call for each index of a list, so that its lists cannot be seen. */
static bool may_pair_lists(const struct subject *subject)
{
    unsigned rank = subject->dataset.layout.shape.rank;

    return subject->program.site.interface == INTERFACE_NETCDF_PYTHON
               ? rank > 1
               : rank > 2 && subject->data.irregular_share > 0;
}

const char *lists_note(const struct subject *subject, const char *array)
{
    if (!may_pair_lists(subject))
        return "";
    return text_format("\n# In memory, give a list of indices brackets of its own: %s[ys][:, xs] "
                       "for %s[ys, xs].",
                       array, array);
}

static const char *hold_in_numpy(const struct subject *subject, bool guards, const char *array,
                                 const char *read, const char *comment)
{
    const char *guard = "";
    if (guards)
        guard = text_format("; %s.flags.writeable = False", array);

    return text_format("%s = %s%s%s  # %s%s", array, array, read, guard, comment,
                       lists_note(subject, array));
}

/* For a loop over the places on a map. */
static const char *all_points(const struct subject *subject)
{
    unsigned rank = subject->dataset.layout.shape.rank;
    const struct shape *box = &subject->data.usual_box;
    if (rank < 2 || (!subject->program.site.under_dask &&
                     (box->rank != rank || box->dim[rank - 1] > 1 || box->dim[rank - 2] > 1)))
        return "";

    const char *y = axis_name(&subject->program, rank - 2),
               *x = axis_name(&subject->program, rank - 1);
    return text_format(
        "points = data.isel({%s: xarray.DataArray(ys), %s: xarray.DataArray(xs)}).load()"
        "  # xarray: all points in one selection; or else the next line\n",
        y ? text_literal(y) : "y_axis", x ? text_literal(x) : "x_axis");
}

const char *opened_name(const struct program *program, const char *callees, const char *usual)
{
    struct application call;
    const char *name =
        call_at(program, &program->file_opener, callees, &call) ? call_result_name(&call) : NULL;

    return name ? name : usual;
}

const char *fix_read_once(const struct choice *choice)
{
    const struct subject *subject = &choice->subject;
    bool guards = false;
    for (size_t i = 0; i < choice->count; i++)
        guards |= may_revisit_views(choice->proposals[i]->subject);

    const char *how = text_format("once, before the loop, which then works in memory (%s%s)",
                                  label_bytes((double)subject->data.bytes).text,
                                  subject->alike.members > 1 ? " for them all" : "");
    const char *copying = guards ? "; copy a piece before changing it" : "";
    const char *in_python = text_format("%s%s", how, copying);
    const char *annotated = opened_name(&subject->program, "read_h5ad", "adata");

    struct wordings wordings = {
        .fix = FIX_read_once,
        .is_for_one_dataset = true,
        .like_h5py = FOR(H5NETCDF),
        .in[INTERFACE_C] = text_format(
            "H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all); /* C: %s */", how),
        .in[INTERFACE_FORTRAN] = text_format(
            "call h5dread_f(dataset, type, all, shape(all, hsize_t), error) ! Fortran: %s", how),
        .in[INTERFACE_NETCDF_C] = text_format(
            "nc_get_var(ncid, varid, all); /* netCDF: %s; all has the variable's own type */", how),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_get_var(ncid, varid, all) ! netCDF-Fortran: %s", how),
        .in[INTERFACE_H5PY] =
            hold_in_numpy(subject, guards, "d", "[...]", text_format("h5py: %s", in_python)),
        .in[INTERFACE_NETCDF_PYTHON] = hold_in_numpy(subject, guards, "variable", "[...]",
                                                     text_format("netCDF4-python: %s", in_python)),
        .in[INTERFACE_PYTABLES] =
            hold_in_numpy(subject, guards, "d", ".read()", text_format("PyTables: %s", in_python)),
        .in[INTERFACE_PANDAS] = text_format("frame = store[%s]  # pandas: %s",
                                            pandas_key(&subject->dataset), in_python),
        .in[INTERFACE_XARRAY] =
            text_format("%sdata.load()  # xarray: %s", all_points(subject), in_python),
        .in[INTERFACE_ANNDATA] =
            text_format("%s = %s.to_memory()  # anndata: %s", annotated, annotated, in_python),
        .otherwise = text_format("Read it %s.", how),
    };
    struct application call;
    if (call_at(&subject->program, &subject->program.site, "read_hdf", &call) &&
        call_argument(&call, 0, NULL))
        wordings.in[INTERFACE_PANDAS] =
            text_format("frame = pandas.read_hdf(%s, %s)  # pandas: %s", call.arguments[0],
                        pandas_key(&subject->dataset), in_python);

    struct holding holding = {subject->data.bytes, subject->data.bytes <= MOST_HELD_BYTES, guards,
                              may_pair_lists(subject)};

    return fix_holding(fix_worded(&wordings, &subject->dataset, &subject->program), holding,
                       &subject->dataset, &subject->program);
}

const char *small_calls_message(const struct choice *choice, const char *verb)
{
    const struct usage *usage = &choice->subject.data.usage;
    const char *resizes = "";
    if (usage->resizes > 0)
        resizes = text_format(", with %s resizes", label_count((double)usage->resizes).text);

    return text_format(
        "%s calls %s %s each%s. %s, which is mostly the cost of calling and not of the data.",
        label_count((double)choice->calls).text, verb,
        label_bytes((double)choice->bytes / (double)max_u64(1, choice->calls)).text, resizes,
        cost_phrase(choice));
}
