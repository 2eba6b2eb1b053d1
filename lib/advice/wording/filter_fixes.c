/* The lines that create a dataset with other filters. */
#include "advice/wording/wording.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define H5PY_FILTERS " compression compression_opts shuffle "
#define NETCDF_FILTERS " zlib compression complevel shuffle "
#define PYTABLES_FILTERS " complib complevel shuffle bitshuffle "

static const char *in_python(bool flag)
{
    return flag ? "True" : "False";
}

/* The edits for the libraries that pass h5py's options on, and their lines. */
static void filters_as_in_h5py(const char *options, bool has_checksum, struct wordings *lines)
{
    const char *all = has_checksum ? text_join(options, ", ", "fletcher32=True") : options;

    lines->edits[INTERFACE_H5PY] = (struct call_edit){"create_dataset require_dataset", options,
                                                      H5PY_FILTERS, .positional = 4};
    lines->edits[INTERFACE_H5NETCDF] = (struct call_edit){"create_variable", options, H5PY_FILTERS,
                                                          .positional = 5, .is_elsewhere = true};
    lines->edits[INTERFACE_PYNWB] = (struct call_edit){"H5DataIO", options, H5PY_FILTERS,
                                                       .positional = 1, .is_elsewhere = true};
    lines->edits[INTERFACE_ANNDATA] =
        (struct call_edit){"write_h5ad write", options, H5PY_FILTERS, .positional = 1};

    lines->in[INTERFACE_H5PY] = text_format(
        "filters = dict(%s)  # h5py: create_dataset(..., **filters), with no other compression",
        all);
    lines->in[INTERFACE_H5NETCDF] =
        text_format("filters = dict(%s)  # h5netcdf: create_variable(..., **filters), with no "
                    "other compression",
                    all);
    lines->in[INTERFACE_PYNWB] = text_format(
        "filters = dict(%s)  # pynwb: H5DataIO(..., **filters), with no other compression", all);
    lines->in[INTERFACE_ANNDATA] = text_format(
        "filters = dict(%s)  # anndata: write_h5ad(..., **filters), with no other compression",
        options);
}

/* PyTables' filters may also round the values, which must go on. */
static void filters_in_pytables(const char *library, int level, bool shuffles,
                                struct wordings *lines)
{
    const char *options = text_format("complib=\"%s\", complevel=%d", library, level);
    const char *all = text_format("%s, shuffle=%s, bitshuffle=False", options, in_python(shuffles));

    lines->edits[INTERFACE_PYTABLES] =
        (struct call_edit){"Filters", all, .positional = 0, .is_elsewhere = true};
    lines->edits[INTERFACE_PANDAS] = (struct call_edit){"to_hdf", options, .positional = 3};
    lines->in[INTERFACE_PYTABLES] =
        text_format("filters = (filters or tables.Filters()).copy(%s)  # PyTables: of the Filters "
                    "that the node is created with",
                    all);
    lines->in[INTERFACE_PANDAS] =
        text_format("filters = dict(%s)  # pandas: to_hdf(..., **filters), or HDFStore", options);
}

static void gzip_in_compiled(int shuffles, struct wordings *lines)
{
    lines->in[INTERFACE_C] =
        text_format("%sH5Pset_deflate(dcpl, 1); /* C: in place of its compression */",
                    shuffles ? "H5Pset_shuffle(dcpl); " : "");
    lines->in[INTERFACE_FORTRAN] = text_format(
        "%scall h5pset_deflate_f(dcpl, 1, error) ! Fortran: in place of its compression",
        shuffles ? "call h5pset_shuffle_f(dcpl, error); " : "");
    lines->in[INTERFACE_NETCDF_C] =
        text_format("nc_def_var_deflate(ncid, varid, %d, 1, 1); /* netCDF */", shuffles);
    lines->in[INTERFACE_NETCDF_FORTRAN] = text_format(
        "status = nf90_def_var_deflate(ncid, varid, %d, 1, 1) ! netCDF-Fortran", shuffles);
}

static void gzip_in_tools(bool shuffles, struct wordings *lines)
{
    lines->in[INTERFACE_CDO] = "-z zip_1  # cdo: in place of its -z, before the operator";
    lines->in[INTERFACE_NCO] = "-L 1  # NCO: in place of its -L";
    lines->in[INTERFACE_NCCOPY] =
        text_format("-d 1%s  # nccopy: in place of its -d and -s", shuffles ? " -s" : "");
    lines->in[INTERFACE_H5REPACK] =
        text_format("%s-f GZIP=1  # h5repack: in place of its -f", shuffles ? "-f SHUF " : "");
}

static void quick_gzip(bool shuffles, bool has_checksum, const struct dataset *dataset,
                       const struct program *program, struct wordings *lines)
{
    const char *in_netcdf = text_format("zlib=True, complevel=1, shuffle=%s", in_python(shuffles));

    lines->fix = FIX_quick_gzip;
    gzip_in_compiled(shuffles, lines);
    gzip_in_tools(shuffles, lines);
    filters_as_in_h5py(
        text_format("compression=\"gzip\", compression_opts=1%s", shuffles ? ", shuffle=True" : ""),
        has_checksum, lines);
    filters_in_pytables("zlib", 1, shuffles, lines);
    word_xarray_encoding(lines, in_netcdf, dataset, program);

    lines->edits[INTERFACE_NETCDF_PYTHON] = (struct call_edit){
        "createVariable", in_netcdf, NETCDF_FILTERS, .positional = 3, .is_elsewhere = true};
    lines->in[INTERFACE_NETCDF_PYTHON] =
        text_format("filters = dict(%s%s)  # netCDF4-python: createVariable(..., **filters), with "
                    "its other arguments",
                    in_netcdf, has_checksum ? ", fletcher32=True" : "");
}

static void no_compression(bool has_checksum, const struct dataset *dataset,
                           const struct program *program, struct wordings *lines)
{
    const char *in_netcdf = "zlib=False, complevel=0, shuffle=False";

    lines->fix = FIX_no_compression;
    lines->in[INTERFACE_C] =
        text_format("H5Premove_filter(dcpl, H5Z_FILTER_ALL);%s /* C: before H5Dcreate2 */",
                    has_checksum ? " H5Pset_fletcher32(dcpl);" : "");
    filters_as_in_h5py("", has_checksum, lines);
    filters_in_pytables("zlib", 0, false, lines);
    word_xarray_encoding(lines, in_netcdf, dataset, program);

    lines->edits[INTERFACE_NETCDF_PYTHON] = (struct call_edit){
        "createVariable", "", NETCDF_FILTERS, .positional = 3, .is_elsewhere = true};
    lines->in[INTERFACE_NETCDF_PYTHON] =
        text_format("filters = dict(%s)  # netCDF4-python: createVariable(..., **filters), with no "
                    "other compression",
                    has_checksum ? "fletcher32=True" : "");
}

const char *fix_filters(const char *filters, const struct dataset *dataset,
                        const struct program *program)
{
    bool has_checksum = filters_find(&dataset->filters, FILTER_FLETCHER32);
    bool shuffles = strstr(filters, "shuffle");
    struct wordings lines = {
        .fix = FIX_fast_codec,
        .place = AT_DATASET_OPENER,
        .otherwise = text_format("Create it with the filters %s.", filters),
    };

    if (strstr(filters, "gzip"))
        quick_gzip(shuffles, has_checksum, dataset, program, &lines);
    else if (strstr(filters, "lzf"))
        filters_as_in_h5py(shuffles ? "compression=\"lzf\", shuffle=True" : "compression=\"lzf\"",
                           has_checksum, &lines);
    else if (!strstr(filters, "blosc"))
        no_compression(has_checksum, dataset, program, &lines);
    else if (program->site.interface == INTERFACE_H5PY)
        filters_as_in_h5py("**hdf5plugin.Blosc(cname=\"lz4\", clevel=5)", has_checksum, &lines);
    else
        filters_in_pytables("blosc:lz4", 5, true, &lines);
    return fix_worded(&lines, dataset, program);
}

/* `f[NAME] = VALUES` takes no options, and becomes the call that does. */
static const char *assignment_as_call(const char *options, const struct program *program)
{
    struct statement statement =
        statement_at(program->sources, program->dataset_opener.place, LANGUAGE_PYTHON);
    struct application target;
    if (!statement_assigns_item(&statement, &target) || target.count != 1 ||
        !assigned_value(&target))
        return NULL;

    /* That is a write to the dataset which a call has just made. */
    if (target.open[-1] == ')' || strstr(target.head, "_dataset("))
        return NULL;

    return in_place_of_statement(text_format("%s.create_dataset(%s, data=%s, %s)", target.head,
                                             target.arguments[0], assigned_value(&target), options),
                                 INTERFACE_H5PY, &statement);
}

/* `tuple` is NULL where the library is to keep or choose the chunks. */
static void compress_in_python(bool shuffles, const char *tuple, const struct dataset *dataset,
                               const struct program *program, struct wordings *lines)
{
    const char *chunks = tuple ? text_format(", chunks=%s", tuple) : "";
    const char *sizes = tuple ? text_format(", chunksizes=%s", tuple) : "";
    const char *gzip = "compression=\"gzip\", compression_opts=1";
    const char *in_h5py = text_format("%s%s%s", gzip, shuffles ? ", shuffle=True" : "", chunks);
    const char *in_netcdf =
        text_format("zlib=True, complevel=1, shuffle=%s%s", in_python(shuffles), sizes);

    filters_as_in_h5py(in_h5py, false, lines);
    lines->own[INTERFACE_H5PY] = program->creates ? assignment_as_call(in_h5py, program) : NULL;
    lines->edits[INTERFACE_H5PY].needs_own = !program->creates;
    lines->edits[INTERFACE_ANNDATA].set = gzip;
    lines->in[INTERFACE_ANNDATA] =
        text_format("filters = dict(%s)  # anndata: write_h5ad(..., **filters)", gzip);
    lines->in[INTERFACE_PYNWB] =
        text_format("data = pynwb.H5DataIO(data, %s)  # pynwb: where %s gets its data", in_h5py,
                    text_safe(dataset->name));
    lines->edits[INTERFACE_PYNWB].callees = NULL;

    lines->edits[INTERFACE_H5NETCDF].needs_own = !program->creates;

    word_xarray_encoding(lines, text_format("%s, contiguous=False", in_netcdf), dataset, program);
    lines->edits[INTERFACE_NETCDF_PYTHON] =
        (struct call_edit){"createVariable", in_netcdf, NETCDF_FILTERS "contiguous ",
                           .positional = 3, .is_elsewhere = true};
    lines->in[INTERFACE_NETCDF_PYTHON] = text_format(
        "filters = dict(%s)  # netCDF4-python: createVariable(..., **filters), with its other "
        "arguments",
        in_netcdf);
}

/* Filters that the program has may round its values, and are only amended. */
static void compress_in_pytables(bool shuffles, const struct program *program,
                                 struct wordings *lines)
{
    const struct source_file *file = source_file_at(program->sources, program->site.place);
    struct application call;

    filters_in_pytables("zlib", 1, shuffles, lines);
    if (file && !strcasestr(file->text, "filters"))
        lines->edits[INTERFACE_PYTABLES] = (struct call_edit){
            "create_carray create_earray create_table",
            text_format("filters=tables.Filters(1, \"zlib\", shuffle=%s)", in_python(shuffles)),
            .positional = 5};

    if (call_at(program, &program->file_opener, "HDFStore", &call))
        lines->own[INTERFACE_PANDAS] = fix_by_edit(
            &(struct call_edit){"HDFStore", lines->edits[INTERFACE_PANDAS].set, .positional = 2},
            &program->file_opener, &(struct dataset){0}, program);
}

static void compress_in_compiled(bool shuffles, const struct shape *chunk, struct wordings *lines)
{
    struct wordings in_chunks = {0};
    gzip_in_compiled(shuffles, lines);
    if (!chunk)
        return;

    chunks_in_compiled(chunk, &in_chunks);
    for (enum interface each = INTERFACE_C; each < INTERFACES; each++)
        if (in_chunks.in[each])
            lines->in[each] = text_join(in_chunks.in[each], "\n", lines->in[each]);
}

const char *fix_compress(bool shuffles, const struct shape *chunk, enum shapes shapes,
                         const struct dataset *dataset, const struct program *program)
{
    bool has_one_shape = shapes == ONE_SHAPE;
    enum interface interface = program->site.interface;
    bool needs_chunks = !shape_equal(chunk, &dataset->layout.chunk);
    if (interface_is_tool(interface))
        return fix_filters(shuffles ? SHUFFLED_GZIP : PLAIN_GZIP, dataset, program);

    /* A library's own choice of chunks is safe only where each dataset is written at once. */
    bool can_choose = interface_is_python(interface) && dataset->storage != STORAGE_CHUNKED &&
                      shapes == SHAPES_WRITTEN_AT_ONCE;
    bool is_array = interface == INTERFACE_PYTABLES && needs_chunks; /* which takes no filters */
    if ((needs_chunks && !has_one_shape && !can_choose) || is_array)
        return NULL;

    struct wordings lines = {.fix = FIX_compress, .place = AT_DATASET_OPENER};
    bool sets_chunks = needs_chunks && has_one_shape;
    compress_in_compiled(shuffles, sets_chunks ? chunk : NULL, &lines);
    compress_in_pytables(shuffles, program, &lines);
    compress_in_python(shuffles,
                       sets_chunks ? text_format("(%s,)", label_shape(chunk, ", ").text) : NULL,
                       dataset, program, &lines);
    if (interface == INTERFACE_XARRAY && !lines.own[INTERFACE_XARRAY])
        return NULL;
    return fix_is_code(&lines, program) ? fix_worded(&lines, dataset, program) : NULL;
}

bool filter_choices_have(const struct filter_choices *choices, const char *portable)
{
    return find_name(portable, choices->portable) >= 0;
}

struct filter_choices filter_choices_of(const struct program *program)
{
    static const char with_shuffle[] = SHUFFLED_GZIP, plain[] = PLAIN_GZIP, none[] = "none";
    const struct source_file *file = source_file_at(program->sources, program->site.place);

    switch (program->site.interface) {
    case INTERFACE_H5PY:
        if (source_module_name(file, "hdf5plugin"))
            return (struct filter_choices){{with_shuffle, plain, none}, {"blosc:lz4:5"}};
        return (struct filter_choices){{with_shuffle, plain, none}, {"shuffle+lzf", "lzf"}};
    case INTERFACE_ANNDATA:
        return (struct filter_choices){{plain, none}, {"lzf"}};
    case INTERFACE_PYTABLES:
        return (struct filter_choices){{with_shuffle, plain, none}, {"blosc:lz4:5"}};
    case INTERFACE_PANDAS:
        return (struct filter_choices){{with_shuffle, none}, {"blosc:lz4:5"}};
    case INTERFACE_CDO:
    case INTERFACE_NCO:
        if (program->writes)
            return (struct filter_choices){{with_shuffle}, {NULL}};
        break;
    default:
        break;
    }
    return (struct filter_choices){{with_shuffle, plain, none}, {NULL}};
}

const char *who_reads_filters(const char *filters)
{
    if (strstr(filters, "lzf"))
        return " h5py and what is built on it read lzf as they are; any other reader needs the "
               "plugin, so MATLAB and netCDF usually cannot.";
    if (strstr(filters, "blosc"))
        return " PyTables and pandas read blosc as they are, and h5py after `import hdf5plugin`; "
               "any other reader needs the plugin.";
    return "";
}
