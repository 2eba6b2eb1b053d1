#include "chunk/advise/internal.h"

#include "app/filter_values.h"
#include "app/progress.h"
#include "base/list.h"
#include "chunkio/jobs.h"
#include "dataset/create.h"
#include "gauge/gauge.h"

#include <ctype.h>
#include <string.h>

#define SAMPLE_BYTES (128 * MIB)
#define MOST_DECODED_BYTES (256 * MIB)

#define BLOSC2 "32026"

/* The quick ones come first, and leave their time to the slow. */
static const char usual_codecs[] =
    "none,lz4,shuffle+lz4,blosc:lz4:5,bitshuffle:lz4,lzf,shuffle+lzf,zstd:3,shuffle+zstd:3,"
    "blosc:zstd:3," BLOSC2 ",szip,shuffle+zstd:9,shuffle+gzip:1,gzip:1,shuffle+gzip:4,gzip:4,"
    "shuffle+gzip:6,gzip:6,shuffle+bzip2:9,shuffle+gzip:9,gzip:9";

const char *codec_readers(const struct filters *filters)
{
    if (filters_find(filters, FILTER_LZF))
        return "h5py, or with its plugin";
    if (filters_find(filters, FILTER_BLOSC) || filters_find(filters, FILTER_BZIP2))
        return "PyTables, or with its plugin";
    if (filters_need_plugin(filters))
        return "HDF5 with its plugin";
    return filters_find(filters, FILTER_SZIP) ? "HDF5 built with szip" : "any HDF5";
}

/* A name leaves out the parameters that follow a number. */
static bool has_number(const char *text)
{
    for (const char *at = text; at; at = strchr(at + 1, '+'))
        if (isdigit((unsigned char)at[strspn(at, "+" SPACES)]))
            return true;
    return false;
}

static bool is_pointless(const struct filters *filters, const struct dataset *dataset)
{
    if (filters_find(filters, FILTER_SZIP))
        return !datatype_is_number(&dataset->type);
    return filters_find(filters, FILTER_SHUFFLE) && dataset->layout.element_bytes == 1;
}

static void add_row(struct codec_study *study, const char *name, const struct filters *filters)
{
    for (size_t i = 0; i < study->count; i++)
        if (strcmp(study->rows[i].name, name) == 0)
            return;

    study->rows[study->count++] =
        (struct codec_row){.name = arena_text(arena_current(), name), .filters = *filters};
}

static void note_missing(const struct filter *missing, struct messages *messages)
{
    struct label name = filter_name(missing);

    if (missing->id >= FIRST_PLUGIN_FILTER && !isdigit((unsigned char)*name.text))
        messages_note(messages, "To try %.*s too, %s.", (int)strcspn(name.text, ":"), name.text,
                      filter_plugin_advice(missing->id));
}

/* The usual ones keep a checksum that the dataset has. */
static int list_rows(struct codec_study *study, const struct dataset *dataset, const char *chosen,
                     struct messages *messages)
{
    study->rows = arena_new(arena_current(), MAX_CODECS + 1, sizeof *study->rows);
    if (!study->rows)
        return -1;

    add_row(study, filters_text(&dataset->filters), &dataset->filters);
    study->rows->is_present = true;
    study->present = study->rows;

    bool adds_checksum = !chosen && filters_find(&dataset->filters, FILTER_FLETCHER32);
    for (const char *list = chosen ? chosen : usual_codecs; list;) {
        char item[MAX_ITEM];
        next_item(&list, ",", item);

        struct filters filters;
        const char *text = adds_checksum ? text_format("%s+fletcher32", item) : item;
        if (parse_filters("--codecs", text, &filters))
            return -1;

        const struct filter *missing = create_missing_encoder(&filters);
        if (!chosen && missing)
            note_missing(missing, messages);
        if (chosen || (!missing && !is_pointless(&filters, dataset)))
            add_row(study, has_number(text) ? text : filters_text(&filters), &filters);
    }
    return 0;
}

/* Without the padding of edge chunks, and without holes. */
static double stored_plain_bytes(const struct store *store)
{
    if (store->chunks.count == grid_chunks(&store->grid))
        return (double)layout_bytes(&store->grid.layout);

    double elements = 0;
    for (uint64_t n = chunk_set_next(&store->chunks, 0); n != NO_CHUNK;
         n = chunk_set_next(&store->chunks, n + 1)) {
        struct box box;
        grid_box(&store->grid, n, &box);
        elements += (double)shape_elements(&box.size);
    }
    return elements * (double)store->grid.layout.element_bytes;
}

static int study_data(struct codec_study *study, const struct real_data *data, uint64_t begun_ns)
{
    const struct dataset *dataset = &data->dataset;
    if (data->store.chunks.count == 0)
        return fail("'%s' has no data yet, so there is nothing to try filters on", dataset->name);

    bool has_chunks = dataset->storage == STORAGE_CHUNKED;
    study->chunk = has_chunks ? dataset->layout.chunk : dataset_default_chunk(dataset);
    study->plain_bytes = stored_plain_bytes(&data->store);
    study->rows->stored_bytes = (double)H5Dget_storage_size(data->id);

    struct sample sample;
    struct sample_limits limits = {SAMPLE_BYTES, MOST_DECODED_BYTES, .threads = system_cores()};
    step_begin("sampling %s", dataset->name);
    int result = step_end(sample_take(&sample, &data->store, &study->chunk, &limits));
    if (result == 0)
        result = try_codecs(study, &sample, begun_ns);

    study->sample_bytes = sample.count * sample.chunk_bytes;
    sample_free(&sample);
    return result;
}

int codecs_study(struct codec_study *study, struct target *target,
                 const struct chunk_options *options, struct messages *messages)
{
    uint64_t begun_ns = gauge_tic();
    *study = (struct codec_study){.target = target};

    struct real_data data;
    int result = real_data_open(&data, target);
    if (result == 0)
        result = list_rows(study, &data.dataset, options->codec_list, messages);
    if (result == 0)
        result = study_data(study, &data, begun_ns);
    if (real_data_close(&data, result))
        return -1;

    if (is_pytables_index(target->dataset.file, target->dataset.name)) {
        messages_note(messages, "It is part of a PyTables index, which is best left as it is.");
        study->recommended = NULL;
        study->with_plugin = NULL;
    }
    return 0;
}
