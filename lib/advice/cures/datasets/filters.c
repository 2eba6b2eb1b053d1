/* Quicker filters, which a trial on the data has found. */
#include "advice/cures/cures.h"

#include "base/map.h"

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

static const char *trial_name(const struct codec_trial *trial)
{
    if (!trial->gzip_level)
        return "no compression";
    return text_format("%sgzip:%d", trial->shuffles ? "shuffle+" : "", trial->gzip_level);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct codec_trial *trial = &subject->data.trial;

    /* A program that reads or writes chunks as they are stored depends on their filters. */
    if (trial->sample_bytes == 0 || subject->data.usage.direct_chunks)
        return;

    const char *filter = trial->gzip_level ? trial_name(trial) : "";
    if (filters_find(&subject->dataset.filters, FILTER_FLETCHER32))
        filter = text_join(filter, "+", "fletcher32");

    proposal->plan.filter = *filter ? filter : "none";
    proposal->form = hash_text(0, proposal->plan.filter);
    claim_shares(proposal, subject, ON_ALL, IN(FILTERS), trial->time_ratio);
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const struct dataset *dataset = &subject->dataset;
    const struct codec_trial *trial = &subject->data.trial;
    bool writes = subject->data.usage.writes > 0;

    finding->message = text_format(
        "Its filters (%s) take %s. On %s of its own data, %s took %.0f%% of their time to %s, and "
        "stored %.0f%% of their bytes.%s",
        filters_text(&dataset->filters), label_seconds(choice->claimed_s[COST_FILTERS]).text,
        label_bytes((double)trial->sample_bytes).text, trial_name(trial), 100 * trial->time_ratio,
        writes ? "write" : "read", 100 * trial->size_ratio,
        writes ? "" : " The change is for the program that writes the file.");
    finding->action = text_format("Storing %s with %s", subject_name(subject), trial_name(trial));

    bool has_checksum = filters_find(&dataset->filters, FILTER_FLETCHER32);
    struct wordings wordings = has_checksum ? only_checksum : no_compression;
    if (trial->gzip_level)
        wordings = quick_gzip(trial, has_checksum);
    finding->fix = with_codecs_command(fix_worded(&wordings, dataset, &subject->program), dataset);
}

const struct cure cure_quicker_filters = {
    .code = "filter-bound",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_LINE,
    .propose = propose,
    .word = word,
};
