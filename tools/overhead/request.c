#include "request.h"

#include "app/output.h"
#include "base/memory.h"
#include "team/team.h"

#include <string.h>

int request_add_file(struct request *request, const char *path)
{
    if (memory_reserve(&request->files, &request->file_capacity, request->file_count + 1,
                       sizeof *request->files))
        return -1;
    request->files[request->file_count++] = path;
    output_protect(path);
    return 0;
}

int request_add_word(struct request *request, const char *word)
{
    static const char *const sides[] = {"the left split ratio", "the middle split ratio",
                                        "the right split ratio"};
    int style = find_name(word, style_names),
        other = find_name(word, (const char *const[]){"cache", "usage", NULL});
    request->styles |= style < 0 ? 0 : 1U << style;
    request->experiment.cached |= other == 0;
    request->explain |= other == 1;
    if (style >= 0 || other >= 0)
        return 0;
    if (!*word || !strchr("0123456789.+", *word) || strchr(word, '/') || strcasestr(word, ".json"))
        return 1;
    if (request->ratios_given == COUNT_OF(sides))
        return fail_usage("'%s' is a fourth split ratio; there are three, as in 0.1 0.5 0.9", word);
    size_t side = request->ratios_given++;
    return parse_real(sides[side], word, 0, 1, &request->experiment.ratios[side]);
}

static int settle_dataset(struct request *request)
{
    struct experiment *experiment = &request->experiment;
    struct dataset *spec = &experiment->spec;
    if (spec->layout.shape.rank && request->chunks.count)
        return fail_usage("--chunks and --shape both set the size; give one of them");

    for (bool given = spec->layout.chunk.rank;
         !given && spec->layout.chunk.rank < max_u64(1, spec->layout.shape.rank);)
        spec->layout.chunk.dim[spec->layout.chunk.rank++] = 1;
    if (!request->chunks.count)
        request->chunks = (struct sweep){1, {{1000, false}}};
    for (size_t i = 0; i < request->chunks.count; i++)
        experiment->chunks =
            max_u64(experiment->chunks, (uint64_t)request->chunks.values[i].number);
    struct dataset largest = experiment_spec(experiment);
    struct layout layout = largest.layout;
    if (dataset_options_check(&largest))
        return -1;
    if (layout_chunks(&layout) > MAX_CHUNKS)
        return fail_usage(
            "%s chunks are over the limit of 1,000,000,000; for example --chunks 100000",
            label_count((double)layout_chunks(&layout)).text);
    return 0;
}

int request_settle(struct request *request)
{
    struct experiment *experiment = &request->experiment;
    if (team_size() > 1)
        return fail_usage("overhead runs on one rank; start it without mpirun");
    if (request->file_count)
        return !request->classic || request->ratios_given || experiment->cached || request->styles
                   ? fail_usage("--file audits a file as it is; leave out the experiment's options")
                   : 0;
    if (request->strict)
        return fail_usage("--strict goes with --file; for example --file data.h5 --strict");
    if (experiment->cached && request->styles)
        return fail_usage(
            "'cache' cannot go with a style, whose flush after each chunk would defeat it");
    if (request->classic && (request->styles & (request->styles - 1)))
        return fail_usage("give one style, or none for all five");
    experiment->listed = request->classic && request->styles;
    if (!request->styles)
        request->styles = (1U << STYLES) - 1;
    if (!request->indexes)
        request->indexes = 1U << BTREE1;
    return settle_dataset(request);
}
