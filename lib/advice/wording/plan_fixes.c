/* The choice among a fix's wordings, and the lines for each part of a plan. */
#include "advice/wording/wording.h"

static const char *as_comment(const char *sentence, enum interface interface)
{
    if (interface_is_python(interface))
        return text_format("# %s", sentence);
    if (interface == INTERFACE_FORTRAN || interface == INTERFACE_NETCDF_FORTRAN)
        return text_format("! %s", sentence);
    return text_format("/* %s */", sentence);
}

static bool may_be_used_on(enum interface interface, enum framework framework)
{
    switch (interface) {
    case INTERFACE_C:
    case INTERFACE_H5PY:
        return true;
    case INTERFACE_NETCDF_C:
    case INTERFACE_NETCDF_PYTHON:
        return framework == FRAMEWORK_NETCDF;
    case INTERFACE_PYTABLES:
    case INTERFACE_PANDAS:
        return framework_uses_pytables(framework);
    default:
        return false;
    }
}

const char *wording_for(const struct wordings *wordings, const struct call_site *site,
                        const struct dataset *dataset)
{
    if (site->interface != INTERFACE_UNKNOWN) {
        const char *own = wordings->in[site->interface];
        return own ? own : as_comment(wordings->otherwise, site->interface);
    }

    const char *lines = "";
    for (enum interface interface = INTERFACE_C; interface < INTERFACES; interface++)
        if (wordings->in[interface] && may_be_used_on(interface, dataset->framework))
            lines = text_join(lines, "\n", wordings->in[interface]);
    return *lines ? lines : as_comment(wordings->otherwise, INTERFACE_H5PY);
}

struct label label_fortran_shape(const struct shape *shape)
{
    struct shape reversed = {.rank = shape->rank};

    for (unsigned i = 0; i < shape->rank; i++)
        reversed.dim[i] = shape->dim[shape->rank - 1 - i];
    return label_shape(&reversed, ", ");
}

/* A program that writes may need "w", "r+" or "a": it keeps its own. */
static const char *h5py_mode(const struct program *program)
{
    return program->writes ? "mode" : "\"r\"";
}

bool has_lossy_filter(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filters.count; i++)
        if (filter_is_lossy(&dataset->filters.items[i]))
            return true;
    return false;
}

const char *why_chunks_must_stay(const struct dataset *dataset, const struct program *program)
{
    if (is_pytables_index(dataset->file, dataset->name))
        return "It is part of a PyTables index, whose queries go wrong with any other chunk shape.";
    if (dataset->has_index)
        return "PyTables has an index of it, whose queries go wrong with any other chunk shape.";
    if (program->moves_chunks)
        return "The program moves its chunks as they are stored, and so depends on their shape.";
    if (program->creates && has_lossy_filter(dataset))
        return "Its filter rounds each chunk by itself, so other chunks would store other values.";
    return NULL;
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

static void cache_in_pytables(const struct cache *cache, const char *file,
                              const struct program *program, struct wordings *lines)
{
    const char *arguments =
        text_format("%s, %s, chunk_cache_size=%zu, chunk_cache_nelmts=%zu, chunk_cache_preempt=%g",
                    file, h5py_mode(program), cache->bytes, cache->slots, cache->w0);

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

static const char *set_cache(const struct plan *plan, const char *path,
                             const struct dataset *dataset, const struct program *program)
{
    const struct cache *cache = &plan->cache;
    const char *file = path ? text_literal(path) : "path";

    struct wordings wordings = {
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
    if (cache->bytes > 0)
        cache_in_pytables(cache, file, program, &wordings);

    const char *lines = text_format("%s%s", fix_worded(&wordings, dataset, program),
                                    cache_for_netcdf_too(cache, dataset, program));

    bool helps_alone = !plan->follows_mending && plan->chunk.rank == 0;
    if (program->profiled && helps_alone && cache->bytes > 0)
        lines = text_join(lines, "\n", cache_from_outside(cache, program));
    return lines;
}

/* Only C and h5py can ask for a page buffer, and only of a file that has pages. */
static const char *set_page_buffer(const struct plan *plan, const char *path,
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
        .in[INTERFACE_C] = in_c,
        .in[INTERFACE_H5PY] = text_format(
            "f = h5py.File(%s, \"r\", page_buf_size=%zu%s)  # h5py: %s",
            path ? text_literal(path) : "path", plan->page_buffer_bytes, cache_arguments,
            path ? "or its URL or file object"
                 : "path is the paged file, its URL or its file object"),
        .otherwise =
            text_format("Open it with a page buffer of %zu bytes.", plan->page_buffer_bytes),
    };
    const char *lines = fix_worded(&wordings, dataset, program);

    if (dataset->framework == FRAMEWORK_NONE || program->site.interface != INTERFACE_UNKNOWN)
        return lines;
    return text_join(
        lines, "\n",
        "# netCDF's library and PyTables have no page buffer, so pages do not help them.");
}

static const char *pages_in_code(uint64_t page_bytes, const struct dataset *dataset,
                                 const struct program *program)
{
    struct wordings wordings = {
        .in[INTERFACE_C] = text_format(
            "H5Pset_file_space_strategy(fcpl, H5F_FSPACE_STRATEGY_PAGE, 0, 1); "
            "H5Pset_file_space_page_size(fcpl, %zu); /* C: where the file is created */",
            page_bytes),
        .in[INTERFACE_H5PY] = text_format("pages = dict(libver=\"v110\", fs_strategy=\"page\", "
                                          "fs_page_size=%zu)  # h5py: File(path, \"w\", **pages)",
                                          page_bytes),
        .otherwise = text_format("Create the file with pages of %zu bytes.", page_bytes),
    };
    return fix_worded(&wordings, dataset, program);
}

static const char *rechunk_in_code(const struct shape *chunk, const struct dataset *dataset,
                                   const struct program *program)
{
    struct label dims = label_shape(chunk, ", ");
    struct label reversed = label_fortran_shape(chunk);

    struct wordings wordings = {
        .in[INTERFACE_C] = text_format(
            "H5Pset_chunk(dcpl, %u, (hsize_t[]){%s}); /* C: where the dataset is created */",
            chunk->rank, dims.text),
        .in[INTERFACE_FORTRAN] = text_format("call h5pset_chunk_f(dcpl, %u, [integer(hsize_t) :: "
                                             "%s], error) ! Fortran: where the dataset is created",
                                             chunk->rank, reversed.text),
        .in[INTERFACE_NETCDF_C] = text_format("nc_def_var_chunking(ncid, varid, NC_CHUNKED, "
                                              "(size_t[]){%s}); /* netCDF: after nc_def_var */",
                                              dims.text),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_def_var_chunking(ncid, varid, nf90_chunked, [%s]) ! "
                        "netCDF-Fortran: after nf90_def_var",
                        reversed.text),
        .in[INTERFACE_H5PY] =
            text_format("chunks = (%s,)  # h5py: give it to create_dataset", dims.text),
        .in[INTERFACE_NETCDF_PYTHON] = text_format(
            "chunksizes = (%s,)  # netCDF4-python: give it to createVariable", dims.text),
        .in[INTERFACE_PYTABLES] = text_format(
            "chunkshape = (%s,)  # PyTables: give it where the node is created", dims.text),
        .in[INTERFACE_XARRAY] =
            text_format("variable.encoding.update(chunksizes=(%s,), contiguous=False, "
                        "original_shape=variable.shape)  # xarray: " XARRAY_ENCODING_PLACE,
                        dims.text),
        .otherwise = text_format("Create it with chunks of %s.", label_shape(chunk, "x").text),
    };
    return fix_worded(&wordings, dataset, program);
}

bool fix_rewrites(const struct plan *plan, const struct dataset *dataset,
                  const struct program *program)
{
    if (!has_local_file(dataset))
        return false;
    if (plan->repacks || (plan->page_bytes > 0 && plan->chunk.rank == 0))
        return true;

    bool changes_layout = plan->chunk.rank > 0 || plan->drops_chunks;
    if (program->creates || !dataset->name || dataset->name[0] != '/')
        return false;
    if (changes_layout && why_chunks_must_stay(dataset, program))
        return false;

    /* h5rewrite refuses to encode again under those. */
    if (!plan->filter && has_lossy_filter(dataset))
        return false;
    return changes_layout || plan->filter;
}

const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program)
{
    bool rewrites_file = fix_rewrites(plan, dataset, program);
    bool rechunks_file = plan->chunk.rank > 0 && rewrites_file;
    const char *lines = "";

    if (plan->chunk.rank > 0 && !rechunks_file)
        lines = rechunk_in_code(&plan->chunk, dataset, program);
    if (*lines && !program->creates && has_lossy_filter(dataset))
        lines = text_join(lines, "\n",
                          "# Its filter is lossy, so h5rewrite takes these chunks only with a "
                          "lossless --filter.");
    if (plan->page_bytes > 0 && !rewrites_file)
        lines = text_join(lines, "\n", pages_in_code(plan->page_bytes, dataset, program));
    if (!plan->sets_cache && plan->page_buffer_bytes == 0)
        return lines;

    /* After a rewrite, the cache is for the copy. */
    const char *path = has_local_file(dataset) ? dataset->file : NULL;
    if (rechunks_file)
        path = rechunked_copy(rewritten_file(dataset));
    else if (plan->page_bytes > 0 && path)
        path = plan->names_copy ? packed_copy(rewritten_file(dataset)) : NULL;
    if (program->virtual_file)
        path = program->virtual_file;
    if (program->has_several_files)
        path = NULL;

    if (plan->page_buffer_bytes > 0)
        return text_join(lines, "\n", set_page_buffer(plan, path, dataset, program));
    return text_join(lines, "\n", set_cache(plan, path, dataset, program));
}
