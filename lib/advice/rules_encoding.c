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

/* PyTables' filters may also round the values, which must go on. */
static struct wordings quick_gzip(const struct codec_trial *trial, bool has_checksum)
{
    int level = trial->gzip_level;
    int shuffles = trial->shuffles;
    const char *flag = shuffles ? "True" : "False";
    const char *checksum = has_checksum ? ", fletcher32=True" : "";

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
        .in[INTERFACE_H5PY] = text_format(
            "filters = dict(compression=\"gzip\", compression_opts=%d, shuffle=%s%s)  # "
            "h5py: create_dataset(..., **filters)",
            level, flag, checksum),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("filters = dict(zlib=True, complevel=%d, shuffle=%s%s)  # netCDF4-python: "
                        "createVariable(..., **filters), with its other arguments",
                        level, flag, checksum),
        .in[INTERFACE_PYTABLES] = text_format(
            "filters = (filters or tables.Filters()).copy(complevel=%d, complib=\"zlib\", "
            "shuffle=%s, "
            "bitshuffle=False)  # PyTables: of the Filters that the node is created with",
            level, flag),
        .in[INTERFACE_PANDAS] = text_format(
            "filters = dict(complib=\"zlib\", complevel=%d)  # pandas: to_hdf(..., **filters)",
            level),
        .in[INTERFACE_XARRAY] =
            text_format("variable.encoding.update(zlib=True, complevel=%d, shuffle=%s)  # "
                        "xarray: " XARRAY_ENCODING_PLACE,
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

    /* A program that reads or writes chunks as they are stored depends on their filters. */
    if (!trial || usage->direct_chunks)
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
        wordings = quick_gzip(trial, has_checksum);
        filter = text_format("%s%s", choice, has_checksum ? "+fletcher32" : "");
    }
    finding->fix = with_codecs_command(fix_worded(&wordings, evidence->dataset, &evidence->program),
                                       evidence->dataset);
    finding->plan.filter = filter;
    finding->saving_s =
        filter_seconds_left(evidence->run, evidence->group) * (1 - trial->time_ratio);
    return is_worth_saving(evidence, finding->saving_s);
}

/* Without the encoding, h5py's asstr would take the strings for ASCII. */
static const struct wordings fixed_length = {
    .in[INTERFACE_C] = "H5Tset_size(type, longest + 1); /* C: in place of H5T_VARIABLE, in the "
                       "writer and its readers, for an array of char[longest + 1] */",
    .in[INTERFACE_H5PY] = "data = numpy.array([s.encode() for s in strings], \"S\"); data = "
                          "data.view(h5py.string_dtype(\"utf-8\", data.itemsize))  # h5py: "
                          "create_dataset(..., data=data), with no dtype",
    .otherwise = "Store the strings with a fixed length, that of the longest in bytes.",
};

#define END_TO_END                                                                                 \
    "Store the items end to end in one plain dataset, and where each ends in another."

static const struct wordings joined_strings = {
    .in[INTERFACE_H5PY] =
        "items = [s.encode() for s in strings]; values, ends = numpy.frombuffer(b\"\".join(items), "
        "\"u1\"), numpy.cumsum([len(item) for item in items])  # h5py: store these two",
    .otherwise = END_TO_END,
};

static const struct wordings joined_sequences = {
    .in[INTERFACE_H5PY] = "values, ends = numpy.concatenate(items), numpy.cumsum([len(item) for "
                          "item in items])  # h5py: store these two; each item is an array of the "
                          "stored type",
    .otherwise = END_TO_END,
};

static const struct wordings joined_fields = {
    .otherwise = "Store each variable-length field apart: its items end to end in one plain "
                 "dataset, and where each ends in another.",
};

/* A longer string that came later would be cut short. */
static bool length_can_be_fixed(const struct dataset *dataset)
{
    return dataset->type.type_class == TYPE_STRING &&
           shape_equal(&dataset->max_shape, &dataset->layout.shape);
}

/* Sets the fix, and adds to the message what it asks of the readers. */
static void cure_variable_length(const struct evidence *evidence, bool fixes_length,
                                 struct finding *finding)
{
    const struct dataset *dataset = evidence->dataset;
    if (fixes_length) {
        finding->fix = fix_worded(&fixed_length, dataset, &evidence->program);
        return;
    }

    const struct wordings *joined = &joined_fields;
    if (dataset->type.type_class == TYPE_STRING)
        joined = &joined_strings;
    if (dataset->type.type_class == TYPE_VLEN)
        joined = &joined_sequences;

    finding->fix = fix_worded(joined, dataset, &evidence->program);
    finding->message =
        text_format("%s Its readers must change too: the items are numpy.split(values, ends[:-1]).",
                    finding->message);
}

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

    bool fixes_length = length_can_be_fixed(dataset) &&
                        usage->requested_written_bytes <= evidence->group->dataset_bytes;
    finding->message =
        text_format("HDF5 keeps each of the %s variable-length elements that were moved as an "
                    "object of its own, which takes %s for each.%s%s",
                    label_count((double)elements).text, label_ns(ns / elements).text,
                    fixes_length ? " Strings of one length are copied whole, but each then takes "
                                   "the room of the longest."
                                 : "",
                    usage->writes ? "" : " The change is for the program that writes the file.");
    cure_variable_length(evidence, fixes_length, finding);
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
        length_can_be_fixed(dataset) && !heap->is_sampled && fixed_bytes <= joined_bytes;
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
    cure_variable_length(evidence, can_be_fixed, finding);
    return true;
}

bool find_variable_length(const struct evidence *evidence, struct finding *finding)
{
    const struct datatype *type = &evidence->dataset->type;
    if (!type->variable_length || type->has_references)
        return false;

    /* pandas reads only its own layout. netCDF has no strings of a fixed length, and its readers
     * do not all make the same text of an array of characters. */
    if (type->type_class == TYPE_STRING &&
        is_netcdf_variable(evidence->dataset, &evidence->program))
        return false;
    if (evidence->dataset->framework == FRAMEWORK_PANDAS ||
        evidence->program.site.interface == INTERFACE_PANDAS)
        return false;

    if (evidence->group)
        return variable_length_costs_time(evidence, finding);
    return variable_length_costs_space(evidence, finding);
}
