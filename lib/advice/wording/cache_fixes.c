/* The lines that give a dataset a chunk cache, or a file a page buffer. */
#include "advice/wording/wording.h"

/* A program that writes may need "w", "r+" or "a": it keeps its own. */
static const char *h5py_mode(const struct program *program)
{
    return program->writes ? "mode" : "\"r\"";
}

static const char *cache_in_c(const struct cache *cache)
{
    return text_format(
        "H5Pset_chunk_cache(dapl, %zu, %zu, %g); /* C: then give dapl to H5Dopen2 or H5Dcreate2 */",
        cache->slots, cache->bytes, cache->w0);
}

/* h5py's usual setting is for the whole file, and the other datasets must not lose their caches. */
static const char *cache_in_h5py(const struct cache *cache, const char *file,
                                 const struct dataset *dataset, const struct program *program)
{
    if (cache->bytes > 0)
        return text_format("f = h5py.File(%s, %s, rdcc_nbytes=%zu, rdcc_nslots=%zu, rdcc_w0=%g)",
                           file, h5py_mode(program), cache->bytes, cache->slots, cache->w0);

    return text_format(
        "dapl = h5py.h5p.create(h5py.h5p.DATASET_ACCESS); dapl.set_chunk_cache(%zu, 0, %g); "
        "d = h5py.Dataset(h5py.h5d.open(f.id, %s.encode(), dapl))  # h5py",
        cache->slots, cache->w0, dataset->name ? text_literal(dataset->name) : "name");
}

static void cache_in_netcdf(const struct cache *cache, const struct program *program,
                            struct wordings *lines)
{
    const char *settings = text_format("%zu, %zu, %g", cache->bytes, cache->slots, cache->w0);

    lines->in[INTERFACE_NETCDF_C] =
        text_format("nc_set_var_chunk_cache(ncid, varid, %s); /* netCDF */", settings);
    lines->in[INTERFACE_NETCDF_PYTHON] =
        text_format("variable.set_var_chunk_cache(%s)  # netCDF4-python", settings);
    if (cache->bytes == 0)
        return;

    /* These two are for every variable of the file. */
    struct cache covering = cache_covering(cache, &program->largest_cache);

    /* A new variable may be in an old file, which nf90_create would empty. */
    if (covering.bytes <= INT32_MAX && !program->creates)
        lines->in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_open(path, mode, ncid, cache_size=%zu, cache_nelems=%zu) ! "
                        "netCDF-Fortran",
                        covering.bytes, covering.slots);
    if (program->site.lowest == INTERFACE_NETCDF_PYTHON)
        lines->in[INTERFACE_XARRAY] = text_format(
            "import netCDF4; netCDF4.set_chunk_cache(%zu, %zu, %g)  # xarray: before opening files",
            covering.bytes, covering.slots, covering.w0);
}

const char *cache_for_pytables(const struct cache *cache)
{
    return text_format("chunk_cache_size=%zu, chunk_cache_nelmts=%zu, chunk_cache_preempt=%g",
                       cache->bytes, cache->slots, cache->w0);
}

static void cache_in_pytables(const struct cache *cache, const char *file,
                              const struct program *program, struct wordings *lines)
{
    const char *arguments =
        text_format("%s, %s, %s", file, h5py_mode(program), cache_for_pytables(cache));

    lines->in[INTERFACE_PYTABLES] = text_format("f = tables.open_file(%s)  # PyTables", arguments);
    lines->in[INTERFACE_PANDAS] = text_format("store = pandas.HDFStore(%s)  # pandas", arguments);
}

/* Any file may be read through netCDF, but that has a large cache of its own, which advice that was
 * not worked out for it would shrink. */
static const char *cache_for_netcdf_too(const struct cache *cache, const struct dataset *dataset,
                                        const struct program *program)
{
    struct cache netcdfs = netcdf_largest_cache();
    if (program->site.interface != INTERFACE_UNKNOWN || dataset->framework != FRAMEWORK_NONE ||
        cache->bytes < netcdfs.bytes)
        return "";

    struct cache covering = cache_covering(cache, &netcdfs);
    struct wordings lines = {0};
    cache_in_netcdf(&covering, program, &lines);
    return text_format("\n%s\n%s", lines.in[INTERFACE_NETCDF_C], lines.in[INTERFACE_NETCDF_PYTHON]);
}

/* It reaches every dataset of the program, and must shrink the cache of none. */
static const char *cache_from_outside(const struct cache *cache, const struct program *program)
{
    struct cache covering = cache_covering(cache, &program->largest_cache);

    return text_format("h5prof --cache %zu --slots %zu --w0 %g -- COMMAND"
                       "  # with no change to the program",
                       covering.bytes, covering.slots, covering.w0);
}

/* The file is opened with the cache, whatever else that call is given. */
static void cache_in_opener(const struct cache *cache, const char *copy,
                            const struct program *program, struct wordings *lines)
{
    const char *in_h5py = text_format("rdcc_nbytes=%zu, rdcc_nslots=%zu, rdcc_w0=%g", cache->bytes,
                                      cache->slots, cache->w0);
    const char *in_pytables = cache_for_pytables(cache);
    const char *for_pynwb = text_format("file=h5py.File(%s, %s, %s), mode=%s", copy ? copy : "path",
                                        h5py_mode(program), in_h5py, h5py_mode(program));

    lines->edits[INTERFACE_H5PY] =
        (struct call_edit){"File", in_h5py, .first = copy, .positional = 3};
    lines->edits[INTERFACE_PYTABLES] = lines->edits[INTERFACE_PANDAS] =
        (struct call_edit){"open_file HDFStore", in_pytables, .first = copy, .positional = 3};

    /* A file object that the program has made has settings of its own. */
    struct application call;
    if (call_at(program, &program->file_opener, "NWBHDF5IO", &call) &&
        call_argument(&call, 0, "path"))
        lines->edits[INTERFACE_PYNWB] =
            (struct call_edit){"NWBHDF5IO", for_pynwb, " path ", .drops_rest = true};
    lines->in[INTERFACE_PYNWB] = text_format("io = pynwb.NWBHDF5IO(%s)  # pynwb", for_pynwb);
}

/* nf90_def_var takes megabytes. */
static void cache_in_creator(const struct cache *cache, struct wordings *lines)
{
    lines->edits[INTERFACE_NETCDF_FORTRAN] = (struct call_edit){
        "nf90_def_var",
        text_format("cache_size=%zu, cache_nelems=%zu", ceil_div(cache->bytes, MIB), cache->slots),
        .positional = 5, .is_elsewhere = true};
    lines->in[INTERFACE_NETCDF_FORTRAN] =
        text_format("status = nf90_def_var(ncid, name, xtype, dimids, varid, %s) ! netCDF-Fortran: "
                    "with the arguments that it had",
                    lines->edits[INTERFACE_NETCDF_FORTRAN].set);
}

static void cache_in_tools(const struct cache *cache, const struct program *program,
                           struct wordings *lines)
{
    struct cache covering = cache_covering(cache, &program->largest_cache);

    lines->in[INTERFACE_NCCOPY] =
        text_format("-h %zu -e %zu  # nccopy: add these options", covering.bytes, covering.slots);
}

const char *fix_cache(const struct plan *plan, const char *path, const struct dataset *dataset,
                      const struct program *program)
{
    const struct cache *cache = &plan->cache;
    const char *file = path ? text_literal(path) : "path";

    struct wordings wordings = {
        .fix = cache->bytes > 0 ? FIX_cache : FIX_no_cache,
        .place = AT_FILE_OPENER,
        .in[INTERFACE_C] = cache_in_c(cache),
        .in[INTERFACE_FORTRAN] =
            text_format("call h5pset_chunk_cache_f(dapl, %zu_size_t, %zu_size_t, %.2f, error) ! "
                        "Fortran: then give it as dapl_id",
                        cache->slots, cache->bytes, cache->w0),
        .in[INTERFACE_H5PY] = cache_in_h5py(cache, file, dataset, program),
        .otherwise = text_format("Give it a chunk cache of %zu bytes, with %zu slots and w0 %g.",
                                 cache->bytes, cache->slots, cache->w0),
    };
    cache_in_netcdf(cache, program, &wordings);
    if (cache->bytes > 0) {
        bool is_copy = path && strcmp(path, program->virtual_file ? program->virtual_file
                                                                  : dataset->file) != 0;
        cache_in_pytables(cache, file, program, &wordings);
        cache_in_opener(cache, is_copy ? file : NULL, program, &wordings);
        cache_in_tools(cache, program, &wordings);
    }
    if (cache->bytes > 0 && program->creates)
        cache_in_creator(cache, &wordings);

    const char *lines = text_format("%s%s", fix_worded(&wordings, dataset, program),
                                    cache_for_netcdf_too(cache, dataset, program));

    bool helps_alone = !plan->follows_mending && plan->chunk.rank == 0;
    if (program->profiled && helps_alone && cache->bytes > 0)
        lines = text_join(lines, "\n", cache_from_outside(cache, program));
    return lines;
}

/* Only C and h5py can ask for a page buffer, and only of a file that has pages. */
const char *fix_page_buffer(const struct plan *plan, const char *path,
                            const struct dataset *dataset, const struct program *program)
{
    const struct cache *cache = &plan->cache;
    const char *in_c = text_format("H5Pset_page_buffer_size(fapl, %zu, 0, 0); /* C: then give fapl "
                                   "to H5Fopen, for a paged file only */",
                                   plan->page_buffer_bytes);
    const char *cache_arguments = "";

    if (plan->sets_cache) {
        in_c = text_join(cache_in_c(cache), "\n", in_c);
        cache_arguments = text_format(", rdcc_nbytes=%zu, rdcc_nslots=%zu, rdcc_w0=%g",
                                      cache->bytes, cache->slots, cache->w0);
    }

    struct wordings wordings = {
        .fix = FIX_page_buffer,
        .place = AT_FILE_OPENER,
        .in[INTERFACE_C] = in_c,
        .in[INTERFACE_H5PY] = text_format(
            "f = h5py.File(%s, \"r\", page_buf_size=%zu%s)  # h5py: %s",
            path ? text_literal(path) : "path", plan->page_buffer_bytes, cache_arguments,
            path ? "or its URL or file object"
                 : "path is the paged file, its URL or its file object"),
        .otherwise =
            text_format("Open it with a page buffer of %zu bytes.", plan->page_buffer_bytes),
    };
    /* The path is then not the program's. */
    if (!path)
        wordings.own[INTERFACE_H5PY] = wordings.in[INTERFACE_H5PY];

    const char *lines = fix_worded(&wordings, dataset, program);
    if (dataset->framework == FRAMEWORK_NONE || program->site.interface != INTERFACE_UNKNOWN)
        return lines;
    return text_join(
        lines, "\n",
        "# netCDF's library and PyTables have no page buffer, so pages do not help them.");
}
