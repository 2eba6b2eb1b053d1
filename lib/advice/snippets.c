#include "advice/snippets.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

const char *snippet_cache(const struct subject *subject, const struct cache *cache)
{
    const char *lines = text_format(
        "H5Pset_chunk_cache(dapl, %zu, %zu, %g); /* C: then give dapl to H5Dopen2 or H5Dcreate2 "
        "*/\n"
        "f = h5py.File(%s, %s, rdcc_nbytes=%zu, rdcc_nslots=%zu, rdcc_w0=%g)\n"
        "nc_set_var_chunk_cache(ncid, varid, %zu, %zu, %g); /* netCDF */",
        cache->slots, cache->bytes, cache->w0, subject->file ? text_literal(subject->file) : "path",
        !subject->writing   ? "\"r\""
        : subject->profiled ? "mode"
                            : "\"a\"",
        cache->bytes, cache->slots, cache->w0, cache->bytes, cache->slots, cache->w0);
    if (subject->netcdf)
        lines = text_format("%s\nvariable.set_var_chunk_cache(%zu, %zu, %g)  # netCDF4-python",
                            lines, cache->bytes, cache->slots, cache->w0);
    if (!subject->profiled)
        return lines;
    return text_format(
        "%s\nh5prof --cache %zu --slots %zu --w0 %g -- COMMAND  # with no change to the program",
        lines, cache->bytes, cache->slots, cache->w0);
}

/* A name beside the file that does not exist yet. */
static const char *new_name(const char *file, const char *word)
{
    const char *dot = strrchr(file, '.');
    if (!dot || dot == file || strchr(dot, '/'))
        dot = file + strlen(file);
    const char *name = text_format("%.*s.%s%s", (int)(dot - file), file, word, dot);
    for (unsigned n = 2; n < 1000 && !access(name, F_OK); n++)
        name = text_format("%.*s.%s%u%s", (int)(dot - file), file, word, n, dot);
    return name;
}

static const char *in_and_out(const char *file, const char *word)
{
    const char *in = *file == '-' ? text_format("./%s", file) : file;
    return text_format("%s %s", text_shell(in), text_shell(new_name(in, word)));
}

/* h5repack and nccopy split their argument at : and , with no way to quote them. And without a
 * filter's plugin, which h5py has built in for some, h5repack drops the dataset and still exits 0.
 */
static bool is_rewritten(const struct subject *subject)
{
    for (const char *at = subject->filter; at && *at; at++)
        if (isdigit((unsigned char)*at) && (at == subject->filter || at[-1] == '+'))
            return false;
    return subject->file && !subject->fresh && !strpbrk(subject->dataset, ":,");
}

const char *snippet_rechunk(const struct subject *subject, const struct shape *chunk)
{
    /* -M 0 leaves other variables' chunks as they are. */
    if (is_rewritten(subject)) {
        const char *files = in_and_out(subject->file, "rechunked");
        const char *variable = strrchr(subject->dataset, '/') == subject->dataset
                                   ? subject->dataset + 1
                                   : subject->dataset;
        if (subject->netcdf)
            return text_format(
                "nccopy -M 0 -c %s %s\n# Repeat -c for more variables.",
                text_shell(text_format("%s:%s", variable, label_shape(chunk, ",").text)), files);
        return text_format(
            "h5repack -l %s %s\n# It copies every dataset in full, and skips any whose filter "
            "plugin it "
            "lacks: check the copy. Repeat -l for more.",
            text_shell(text_format("%s:CHUNK=%s", subject->dataset, label_shape(chunk, "x").text)),
            files);
    }
    return text_format(
        "H5Pset_chunk(dcpl, %u, (hsize_t[]){%s}); /* C: where the dataset is created */\n"
        "chunks = (%s,)  # h5py: give it to create_dataset",
        chunk->rank, label_shape(chunk, ", ").text, label_shape(chunk, ", ").text);
}

const char *snippet_repack(const struct subject *subject)
{
    return text_format("%s %s", subject->netcdf ? "nccopy -M 0" : "h5repack",
                       in_and_out(subject->file, "packed"));
}

const char *snippet_rechunk_and_cache(const struct subject *subject, const struct shape *chunk,
                                      const struct cache *cache)
{
    struct subject after = *subject;
    if (is_rewritten(subject))
        after.file = new_name(subject->file, "rechunked");
    return text_join(snippet_rechunk(subject, chunk), "\n", snippet_cache(&after, cache));
}

const char *snippet_keep_open(const char *dataset)
{
    return text_format(
        "d = f[%s]  # h5py: once, before the loop; in C, move H5Dopen2 and H5Dclose out of it",
        text_literal(dataset));
}
