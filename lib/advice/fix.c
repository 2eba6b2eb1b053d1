#include "advice/fix.h"

#include <string.h>
#include <unistd.h>

#define MOST_NAMES_TRIED 1000

static const char *h5py_mode(const struct program *program)
{
    if (!program->writes)
        return "\"r\"";

    /* A program that we did not write may need "w", "r+" or "a": it keeps its own. */
    return program->profiled ? "mode" : "\"a\"";
}

const char *why_chunks_must_stay(const struct dataset *dataset, const struct program *program)
{
    if (is_pytables_index(dataset->file, dataset->name))
        return "It is part of a PyTables index, whose queries go wrong with any other chunk shape.";
    if (dataset->has_index)
        return "PyTables has an index of it, whose queries go wrong with any other chunk shape.";
    if (program->moves_chunks)
        return "The program moves its chunks as they are stored, and so depends on their shape.";
    return NULL;
}

/* Whether a path can open it: a profiled program may have used a file object or a URL. */
static bool has_local_file(const struct dataset *dataset)
{
    return dataset->file && (!dataset->path || *dataset->path);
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

static const char *cache_in_netcdf(const struct cache *cache)
{
    return text_format("nc_set_var_chunk_cache(ncid, varid, %zu, %zu, %g); /* netCDF */\n"
                       "variable.set_var_chunk_cache(%zu, %zu, %g)  # netCDF4-python",
                       cache->bytes, cache->slots, cache->w0, cache->bytes, cache->slots,
                       cache->w0);
}

static const char *cache_in_pytables(const struct cache *cache, const char *file,
                                     const struct program *program)
{
    const char *arguments =
        text_format("%s, %s, chunk_cache_size=%zu, chunk_cache_nelmts=%zu, chunk_cache_preempt=%g",
                    file, h5py_mode(program), cache->bytes, cache->slots, cache->w0);

    return text_format("f = tables.open_file(%s)  # PyTables\n"
                       "store = pandas.HDFStore(%s)  # pandas",
                       arguments, arguments);
}

/* The lines of the framework that wrote the file. Any may read it, but they have large caches of
 * their own, which advice that was not worked out for them would shrink. */
static const char *cache_in_framework(const struct cache *cache, const char *file,
                                      const struct dataset *dataset, const struct program *program)
{
    if (dataset->framework == FRAMEWORK_NETCDF)
        return cache_in_netcdf(cache);
    if (framework_uses_pytables(dataset->framework) && cache->bytes > 0)
        return cache_in_pytables(cache, file, program);

    struct cache netcdfs = framework_default_cache(FRAMEWORK_NETCDF, &dataset->layout, cache).most;
    struct cache covering = cache_covering(cache, &netcdfs);
    return cache->bytes >= netcdfs.bytes ? cache_in_netcdf(&covering) : "";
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

    const char *lines = text_format(
        "H5Pset_chunk_cache(dapl, %zu, %zu, %g); /* C: then give dapl to H5Dopen2 or H5Dcreate2 */",
        cache->slots, cache->bytes, cache->w0);
    lines = text_join(lines, "\n", cache_in_h5py(cache, file, dataset, program));

    const char *in_framework = cache_in_framework(cache, file, dataset, program);
    if (*in_framework)
        lines = text_join(lines, "\n", in_framework);

    bool helps_alone = !plan->follows_mending && plan->chunk.rank == 0;
    if (program->profiled && helps_alone && cache->bytes > 0)
        lines = text_join(lines, "\n", cache_from_outside(cache, program));
    return lines;
}

/* A name beside the file that does not exist yet, such as a.rechunked.h5. */
static const char *name_of_copy(const char *file, const char *word)
{
    const char *extension = strrchr(file, '.');
    if (!extension || extension == file || strchr(extension, '/'))
        extension = file + strlen(file);

    int stem_length = (int)(extension - file);
    const char *name = text_format("%.*s.%s%s", stem_length, file, word, extension);
    for (unsigned n = 2; n < MOST_NAMES_TRIED && access(name, F_OK) == 0; n++)
        name = text_format("%.*s.%s%u%s", stem_length, file, word, n, extension);
    return name;
}

/* The file and its copy, as arguments of a command. */
static const char *file_and_copy(const char *file, const char *word)
{
    const char *input = *file == '-' ? text_format("./%s", file) : file;

    return text_format("%s %s", text_shell(input), text_shell(name_of_copy(input, word)));
}

static bool can_rewrite(const struct dataset *dataset, const struct program *program)
{
    if (!has_local_file(dataset) || program->creates || program->meets_holes)
        return false;

    /* Without a filter's plugin, which h5py has built in for some, h5repack drops the dataset and
     * still exits 0. */
    if (filters_need_plugin(&dataset->filters))
        return false;

    /* h5repack and nccopy split their argument at these, with no way to quote them. */
    return dataset->name[0] == '/' && !strpbrk(dataset->name, ":,");
}

static const char *rechunk_with_nccopy(const struct shape *chunk, const struct dataset *dataset)
{
    bool in_root = strrchr(dataset->name, '/') == dataset->name;
    const char *variable = in_root ? dataset->name + 1 : dataset->name;
    const char *argument = text_format("%s:%s", variable, label_shape(chunk, ",").text);

    /* -M 0 leaves other variables' chunks as they are. */
    return text_format("nccopy -M 0 -c %s %s\n"
                       "# Repeat -c for more variables.",
                       text_shell(argument), file_and_copy(dataset->file, "rechunked"));
}

static const char *rechunk_with_h5repack(const struct shape *chunk, const struct dataset *dataset)
{
    const char *argument = text_format("%s:CHUNK=%s", dataset->name, label_shape(chunk, "x").text);

    return text_format("h5repack -l %s %s\n"
                       "# It copies every dataset in full, and skips any whose filter plugin it "
                       "lacks: check the copy. Repeat -l for more.",
                       text_shell(argument), file_and_copy(dataset->file, "rechunked"));
}

static const char *rechunk_in_code(const struct shape *chunk)
{
    struct label dims = label_shape(chunk, ", ");

    return text_format(
        "H5Pset_chunk(dcpl, %u, (hsize_t[]){%s}); /* C: where the dataset is created */\n"
        "chunks = (%s,)  # h5py: give it to create_dataset",
        chunk->rank, dims.text, dims.text);
}

static const char *rechunk(const struct shape *chunk, const struct dataset *dataset,
                           const struct program *program)
{
    if (!can_rewrite(dataset, program))
        return rechunk_in_code(chunk);
    if (dataset->framework == FRAMEWORK_NETCDF)
        return rechunk_with_nccopy(chunk, dataset);
    return rechunk_with_h5repack(chunk, dataset);
}

static const char *repack(const struct dataset *dataset)
{
    const char *command = dataset->framework == FRAMEWORK_NETCDF ? "nccopy -M 0" : "h5repack";

    return text_format("%s %s", command, file_and_copy(dataset->file, "packed"));
}

const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program)
{
    if (plan->repacks)
        return repack(dataset);

    const char *lines = plan->chunk.rank ? rechunk(&plan->chunk, dataset, program) : "";
    if (!plan->sets_cache)
        return lines;

    /* After a rewrite, the cache is for the copy. */
    const char *path = has_local_file(dataset) ? dataset->file : NULL;
    if (path && plan->chunk.rank && can_rewrite(dataset, program))
        path = name_of_copy(path, "rechunked");
    return text_join(lines, "\n", set_cache(plan, path, dataset, program));
}
