/* The rules about the form in which elements are stored. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

/* Filters bound a run if they take this long and this much of it. */
#define LEAST_FILTERS_S 0.3
#define LEAST_FILTERS_SHARE 0.25

/* Variable-length elements matter in time if there are so many. Each takes at most this. */
#define LEAST_VARIABLE_ELEMENTS 10000
#define MOST_NS_PER_VARIABLE_ELEMENT 3000
#define SHARE_SAVED_BY_FIXED_LENGTH 0.9

/* They matter in size if their heap is this large. */
#define LEAST_HEAP_BYTES (256 * KIB)

/* What other chunks would save cannot be saved again by another filter. */
static double filter_seconds_left(const struct run *run, const struct group_usage *group)
{
    double filters_s = (double)group->usage.time.filters_ns / NS_PER_S * run->hdf5_scale;
    double all_s = (double)time_parts_ns(&group->usage.time) / NS_PER_S * run->hdf5_scale;

    return all_s > group->rechunking_s ? filters_s * (1 - group->rechunking_s / all_s) : 0;
}

bool filters_matter(const struct run *run, const struct group_usage *group)
{
    double filters_s = filter_seconds_left(run, group);

    return filters_s >= LEAST_FILTERS_S && filters_s >= LEAST_FILTERS_SHARE * run->elapsed_s;
}

static const struct wordings no_compression = {
    .in[INTERFACE_C] = "H5Premove_filter(dcpl, H5Z_FILTER_ALL); /* C: before H5Dcreate2 */",
    .in[INTERFACE_H5PY] =
        "filters = {}  # h5py: create_dataset(..., **filters), with no other compression",
    .otherwise = "Create it with no compression.",
};

static const struct wordings only_checksum = {
    .in[INTERFACE_C] = "H5Premove_filter(dcpl, H5Z_FILTER_ALL); H5Pset_fletcher32(dcpl); /* C: "
                       "before H5Dcreate2 */",
    .in[INTERFACE_H5PY] = "filters = dict(fletcher32=True)  # h5py: create_dataset(..., "
                          "**filters), with no other compression",
    .otherwise = "Create it with its checksum, and no compression.",
};

static struct wordings quick_gzip(const struct codec_trial *trial)
{
    int level = trial->gzip_level;
    int shuffles = trial->shuffles;
    const char *flag = shuffles ? "True" : "False";

    return (struct wordings){
        .in[INTERFACE_C] =
            text_format("%sH5Pset_deflate(dcpl, %d); /* C: in place of its compression */",
                        shuffles ? "H5Pset_shuffle(dcpl); " : "", level),
        .in[INTERFACE_FORTRAN] = text_format(
            "%scall h5pset_deflate_f(dcpl, %d, error) ! Fortran: in place of its compression",
            shuffles ? "call h5pset_shuffle_f(dcpl, error); " : "", level),
        .in[INTERFACE_NETCDF_C] = text_format(
            "nc_def_var_deflate(ncid, varid, %d, 1, %d); /* netCDF */", shuffles, level),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_def_var_deflate(ncid, varid, %d, 1, %d) ! netCDF-Fortran",
                        shuffles, level),
        .in[INTERFACE_H5PY] =
            text_format("filters = dict(compression=\"gzip\", compression_opts=%d, shuffle=%s)  # "
                        "h5py: create_dataset(..., **filters)",
                        level, flag),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("filters = dict(zlib=True, complevel=%d, shuffle=%s)  # netCDF4-python: "
                        "createVariable(..., **filters)",
                        level, flag),
        .in[INTERFACE_PYTABLES] = text_format("filters = tables.Filters(%d, \"zlib\", shuffle=%s)  "
                                              "# PyTables: give it where the node is created",
                                              level, flag),
        .in[INTERFACE_PANDAS] = text_format(
            "filters = dict(complib=\"zlib\", complevel=%d)  # pandas: to_hdf(..., **filters)",
            level),
        .in[INTERFACE_XARRAY] =
            text_format("variable.encoding.update(zlib=True, complevel=%d, shuffle=%s)  # xarray: "
                        "before to_netcdf, with no encoding=",
                        level, flag),
    };
}

static const char *with_codecs_command(const char *lines, const struct dataset *dataset)
{
    if (!has_local_file(dataset) || !dataset->name)
        return lines;
    return text_format("%s\nchunk --file %s --dataset %s --codecs  # to try more filters on it",
                       lines, text_shell(rewritten_file(dataset)), text_shell(dataset->name));
}

bool find_filter_bound(const struct evidence *evidence, struct finding *finding)
{
    if (evidence->boost)
        return decoding_can_be_boosted(evidence, finding);

    const struct usage *usage = &evidence->group->usage;
    const struct codec_trial *trial = evidence->group->trial;
    if (!trial)
        return false;

    const char *choice = "no compression";
    if (trial->gzip_level)
        choice = text_format("%sgzip:%d", trial->shuffles ? "shuffle+" : "", trial->gzip_level);

    finding->message = text_format(
        "Its filters (%s) take %s. On %s of its own data, %s took %.0f%% of their time to %s, and "
        "stored %.0f%% of their bytes.%s",
        filters_text(&evidence->dataset->filters),
        label_seconds(saving_in_hdf5(evidence, (double)usage->time.filters_ns)).text,
        label_bytes((double)trial->sample_bytes).text, choice, 100 * trial->time_ratio,
        usage->writes ? "write" : "read", 100 * trial->size_ratio,
        usage->writes ? "" : " The change is for the program that writes the file.");

    bool has_checksum = filters_find(&evidence->dataset->filters, FILTER_FLETCHER32);
    struct wordings wordings = has_checksum ? only_checksum : no_compression;
    const char *filter = has_checksum ? "fletcher32" : "none";
    if (trial->gzip_level) {
        wordings = quick_gzip(trial);
        filter = text_format("%s%s", choice, has_checksum ? "+fletcher32" : "");
    }
    finding->fix = with_codecs_command(fix_worded(&wordings, evidence->dataset, &evidence->program),
                                       evidence->dataset);

    /* A program that reads or writes chunks as they are stored depends on their filters. */
    if (!evidence->program.moves_chunks)
        finding->plan.filter = filter;

    finding->saving_s =
        filter_seconds_left(evidence->run, evidence->group) * (1 - trial->time_ratio);
    return is_worth_saving(evidence, finding->saving_s);
}

static const struct wordings fixed_length = {
    .in[INTERFACE_C] = "H5Tset_size(type, longest + 1); /* C: in place of H5T_VARIABLE, for an "
                       "array of char[longest + 1] */",
    .in[INTERFACE_H5PY] = "data = numpy.array([s.encode() for s in strings], \"S\")  # h5py: "
                          "create_dataset(..., data=data), with no dtype",
    .otherwise = "Store the strings with a fixed length, that of the longest.",
};

static const struct wordings joined = {
    .in[INTERFACE_H5PY] = "values, ends = numpy.concatenate(items), numpy.cumsum([len(item) for "
                          "item in items])  # h5py: store these two; a string's item is its bytes",
    .otherwise = "Store the items end to end in one plain dataset, and where each ends in another.",
};

static bool variable_length_costs_time(const struct evidence *evidence, struct finding *finding)
{
    const struct dataset *dataset = evidence->dataset;
    const struct usage *usage = &evidence->group->usage;
    uint64_t elements = usage_requested_bytes(usage) / dataset->layout.element_bytes;
    if (elements < LEAST_VARIABLE_ELEMENTS)
        return false;

    uint64_t ns = min_u64(usage->time.library_ns + usage->time.io_ns,
                          elements * MOST_NS_PER_VARIABLE_ELEMENT);
    finding->saving_s = SHARE_SAVED_BY_FIXED_LENGTH * saving_in_hdf5(evidence, (double)ns);
    if (find_small_calls(evidence, &(struct finding){0}))
        return false;

    bool has_strings = dataset->type.type_class != TYPE_VLEN;
    finding->message =
        text_format("HDF5 keeps each of the %s variable-length elements that were moved as an "
                    "object of its own, which takes %s for each.%s%s",
                    label_count((double)elements).text, label_ns(ns / elements).text,
                    has_strings ? " Strings of one length are copied whole, but each then takes "
                                  "the room of the longest."
                                : "",
                    usage->writes ? "" : " The change is for the program that writes the file.");
    finding->fix = fix_worded(has_strings ? &fixed_length : &joined, dataset, &evidence->program);
    return is_worth_saving(evidence, finding->saving_s);
}

static bool variable_length_costs_space(const struct evidence *evidence, struct finding *finding)
{
    const struct dataset *dataset = evidence->dataset;
    const struct heap_footprint *heap = &evidence->footprint->heap;
    if (heap->is_unknown || heap->bytes < LEAST_HEAP_BYTES)
        return false;

    /* What a filter would then save besides is not known. */
    uint64_t now_bytes = evidence->footprint->stored_bytes + heap->bytes;
    uint64_t fixed_bytes = capped_product(heap->items, heap->longest_bytes);
    uint64_t joined_bytes = heap->value_bytes + heap->items * sizeof(uint64_t);

    /* A sample may lack the longest. */
    bool can_be_fixed =
        dataset->type.type_class == TYPE_STRING && !heap->is_sampled && fixed_bytes <= joined_bytes;
    uint64_t after_bytes = can_be_fixed ? fixed_bytes : joined_bytes;
    if (!dataset->layout.filtered && 2 * after_bytes > now_bytes)
        return false;

    finding->saving_bytes = now_bytes - min_u64(now_bytes, after_bytes);
    finding->message = text_format(
        "Its %s variable-length values lie in the file's heap, and take %s%s there for %s of "
        "content.%s Stored %s, they would take %s%s.",
        label_count((double)heap->items).text, heap->is_sampled ? "about " : "",
        label_bytes((double)heap->bytes).text, label_bytes((double)heap->value_bytes).text,
        dataset->layout.filtered ? " The filter never sees them, only their addresses." : "",
        can_be_fixed ? "with a fixed length" : "end to end", label_bytes((double)after_bytes).text,
        dataset->layout.filtered ? " before compression" : "");
    finding->fix = fix_worded(can_be_fixed ? &fixed_length : &joined, dataset, &evidence->program);
    return true;
}

bool find_variable_length(const struct evidence *evidence, struct finding *finding)
{
    const struct datatype *type = &evidence->dataset->type;
    if (!type->variable_length || type->has_references)
        return false;

    if (evidence->group)
        return variable_length_costs_time(evidence, finding);
    return variable_length_costs_space(evidence, finding);
}
