#include "app/dataset_options.h"

#include "app/filter_values.h"
#include "app/values.h"

#include <string.h>

static int parse_dataset_filters(const char *list, struct dataset *dataset)
{
    struct filters filters;
    if (parse_filters("--filter", list, &filters))
        return -1;

    dataset_set_filters(dataset, &filters);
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
        return parse_dataset_filters(value, dataset);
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
