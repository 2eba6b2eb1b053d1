#include "app/dataset_options.h"

#include "app/values.h"

#include <ctype.h>
#include <string.h>

static int parse_filter_number(const char *text, struct filter *filter)
{
    uint64_t id;
    if (parse_count("--filter", text, 1, MAX_FILTER_ID, &id))
        return -1;

    *filter = filter_with_defaults((int)id);
    return 0;
}

static int parse_level(const char *text, const struct codec *codec, struct filter *filter)
{
    const char *option = text_format("--filter %s level", codec->name);
    uint64_t level;

    if (parse_count(option, text, codec->least_level, codec->most_level, &level))
        return -1;
    return filter_set_level(filter, (unsigned)level, arena_current());
}

static int parse_filter(const char *text, struct filter *filter)
{
    char name[MAX_ITEM];
    const char *level = text;
    next_item(&level, ":=", name);

    if (!level && isdigit((unsigned char)*name))
        return parse_filter_number(name, filter);
    if (!level && strcasecmp(name, "none") == 0) {
        *filter = filter_with_defaults(FILTER_NONE);
        return 0;
    }

    const struct codec *codec = codec_find(name);
    if (!codec || (level && !codec->has_level))
        return fail_usage("--filter: '%s' is not " FILTER_HELP "; for example shuffle+gzip:4",
                          text);

    *filter = filter_with_defaults(codec->id);
    return level ? parse_level(level, codec, filter) : 0;
}

static int parse_filters(const char *list, struct dataset *dataset)
{
    struct filter *items = arena_new(arena_current(), MAX_OPTION_FILTERS, sizeof *items);
    size_t count = 0;
    if (!items)
        return -1;

    while (list) {
        if (count == MAX_OPTION_FILTERS)
            return fail_usage("--filter: at most %d filters can be joined", MAX_OPTION_FILTERS);

        char item[MAX_ITEM];
        next_item(&list, "+", item);
        if (parse_filter(item, &items[count]))
            return -1;
        if (items[count].id != FILTER_NONE)
            count++;
    }

    dataset_set_filters(dataset, &(struct filters){items, count});
    return 0;
}

static int parse_type(const char *text, struct dataset *dataset)
{
    struct datatype type;

    if (strcasecmp(text, "float") == 0)
        return fail_usage("--type: 'float' is f32 in C and f64 in NumPy; give one of those");
    if (!datatype_find(text, &type))
        return fail_usage("--type: '%s' is not " TYPE_HELP "; for example f32 or float32", text);

    dataset_set_type(dataset, &type);
    return 0;
}

static int parse_chunk(const char *text, struct dataset *dataset)
{
    struct shape chunk;
    if (parse_shape("--chunk", text, false, &chunk))
        return -1;

    dataset_set_chunk(dataset, &chunk);
    return 0;
}

int dataset_option_parse(struct dataset *dataset, int key, const char *value)
{
    switch (key) {
    case OPTION_SHAPE:
        return parse_shape("--shape", value, false, &dataset->layout.shape);
    case OPTION_CHUNK:
        return parse_chunk(value, dataset);
    case OPTION_FILTER:
        return parse_filters(value, dataset);
    default:
        return parse_type(value, dataset);
    }
}

int dataset_options_check(const struct dataset *dataset)
{
    const struct layout *layout = &dataset->layout;
    struct label shape = label_shape(&layout->shape, "x");
    struct label chunk = label_shape(&layout->chunk, "x");

    if (layout_bytes(layout) > MAX_SIZE)
        return fail_usage("--shape: %s of %s is over the limit of 1 EiB", shape.text,
                          datatype_name(&dataset->type).text);
    if (!layout->chunk.rank && layout->filtered)
        return fail_usage("--filter needs --chunk: only chunks can be filtered");
    if (!layout->chunk.rank)
        return 0;

    if (layout->chunk.rank != layout->shape.rank)
        return fail_usage("--chunk: %s has %u axes, but the dataset (%s) has %u", chunk.text,
                          layout->chunk.rank, shape.text, layout->shape.rank);
    if (layout_chunk_bytes(layout) > MAX_CHUNK_BYTES)
        return fail_usage("--chunk: %s is %s, but a chunk must be under 4 GiB", chunk.text,
                          label_bytes((double)layout_chunk_bytes(layout)).text);
    return 0;
}
