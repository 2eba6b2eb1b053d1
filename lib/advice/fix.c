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

static const char *set_cache(const struct cache *cache, const char *file, bool netcdf,
                             const struct program *program)
{
    const char *lines = text_format(
        "H5Pset_chunk_cache(dapl, %zu, %zu, %g); /* C: then give dapl to H5Dopen2 or H5Dcreate2 */",
        cache->slots, cache->bytes, cache->w0);
    lines = text_format("%s\nf = h5py.File(%s, %s, rdcc_nbytes=%zu, rdcc_nslots=%zu, rdcc_w0=%g)",
                        lines, file ? text_literal(file) : "path", h5py_mode(program), cache->bytes,
                        cache->slots, cache->w0);
    lines = text_format("%s\nnc_set_var_chunk_cache(ncid, varid, %zu, %zu, %g); /* netCDF */",
                        lines, cache->bytes, cache->slots, cache->w0);

    if (netcdf)
        lines = text_format("%s\nvariable.set_var_chunk_cache(%zu, %zu, %g)  # netCDF4-python",
                            lines, cache->bytes, cache->slots, cache->w0);
    if (program->profiled)
        lines = text_format("%s\nh5prof --cache %zu --slots %zu --w0 %g -- COMMAND"
                            "  # with no change to the program",
                            lines, cache->bytes, cache->slots, cache->w0);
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
    if (!dataset->file || program->creates)
        return false;

    /* Without a filter's plugin, which h5py has built in for some, h5repack drops the dataset and
     * still exits 0. */
    if (filters_need_plugin(&dataset->filters))
        return false;

    /* h5repack and nccopy split their argument at these, with no way to quote them. */
    return !strpbrk(dataset->name, ":,");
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
    if (dataset->netcdf)
        return rechunk_with_nccopy(chunk, dataset);
    return rechunk_with_h5repack(chunk, dataset);
}

static const char *repack(const struct dataset *dataset)
{
    const char *command = dataset->netcdf ? "nccopy -M 0" : "h5repack";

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
    bool rewritten = plan->chunk.rank && can_rewrite(dataset, program);
    const char *file = rewritten ? name_of_copy(dataset->file, "rechunked") : dataset->file;
    return text_join(lines, "\n", set_cache(&plan->cache, file, dataset->netcdf, program));
}
