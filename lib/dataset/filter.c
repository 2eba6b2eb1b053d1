#include "dataset/filter.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#define LEVELLED_ROW(codec_name, number, level, least, most)                                       \
    {.name = (codec_name),                                                                         \
     .id = (number),                                                                               \
     .has_level = true,                                                                            \
     .least_level = (least),                                                                       \
     .most_level = (most),                                                                         \
     .parameter_count = 1,                                                                         \
     .parameters = {(level)}},
#define PLAIN_ROW(codec_name, number, count, ...)                                                  \
    {.name = (codec_name), .id = (number), .parameter_count = (count), .parameters = {__VA_ARGS__}},

static const struct codec codecs[] = {CODECS(LEVELLED_ROW, PLAIN_ROW)};

static const char *const gzip_aliases[] = {"deflate", "zlib", NULL};

/* These take their parameters from the dataset's type, so they are named but not offered. */
static const char *const type_bound_names[] = {"nbit", "scaleoffset", NULL};

static bool is_type_bound(int id)
{
    return id == FILTER_NBIT || id == FILTER_SCALEOFFSET;
}

static const struct codec *codec_with_id(int id)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i].id == id)
            return &codecs[i];
    return NULL;
}

const struct codec *codec_find(const char *name)
{
    if (find_name(name, gzip_aliases) >= 0)
        return codec_with_id(FILTER_GZIP);

    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (strcasecmp(codecs[i].name, name) == 0)
            return &codecs[i];
    return NULL;
}

struct filter filter_with_defaults(int id)
{
    /* A checksum that may be skipped would check nothing. */
    struct filter filter = {.id = id, .optional = id != FILTER_FLETCHER32};
    const struct codec *codec = codec_with_id(id);

    if (codec) {
        filter.parameter_count = codec->parameter_count;
        filter.parameters = codec->parameters;
    }
    return filter;
}

int filter_set_level(struct filter *filter, unsigned level, struct arena *arena)
{
    unsigned *parameter = arena_new(arena, 1, sizeof *parameter);
    if (!parameter)
        return -1;

    *parameter = level;
    filter->parameter_count = 1;
    filter->parameters = parameter;
    return 0;
}

/* A file may hold a plugin's filter with no parameter, which leaves the level to the plugin. */
static bool has_level(const struct filter *filter)
{
    const struct codec *codec = codec_with_id(filter->id);

    return codec && codec->has_level && filter->parameter_count > 0;
}

struct label filter_name(const struct filter *filter)
{
    const struct codec *codec = codec_with_id(filter->id);

    if (is_type_bound(filter->id))
        return label_format("%s", type_bound_names[filter->id - FILTER_NBIT]);
    if (!codec)
        return label_format("%d", filter->id);
    if (!has_level(filter))
        return label_format("%s", codec->name);
    return label_format("%s:%u", codec->name, filter->parameters[0]);
}

const char *filters_text(const struct filters *filters)
{
    const char *text = "";

    for (size_t i = 0; i < filters->count; i++)
        text = text_join(text, "+", filter_name(&filters->items[i]).text);
    return filters->count ? text : "none";
}

static int id_from_name(const char *name)
{
    const struct codec *codec = codec_find(name);
    if (codec)
        return codec->id;

    int type_bound = find_name(name, type_bound_names);
    if (type_bound >= 0)
        return FILTER_NBIT + type_bound;

    /* Any other word, such as "none", reads as FILTER_NONE. */
    return (int)min_u64(strtoull(name, NULL, 10), MAX_FILTER_ID);
}

static int filter_from_text(const char *text, struct arena *arena, struct filter *filter)
{
    char name[MAX_ITEM];
    const char *level = text;

    next_item(&level, ":", name);
    *filter = filter_with_defaults(id_from_name(name));
    if (!level || !has_level(filter))
        return 0;
    return filter_set_level(filter, (unsigned)strtoul(level, NULL, 10), arena);
}

int filters_from_text(const char *text, struct arena *arena, struct filters *filters)
{
    size_t most = 1;
    for (const char *plus = strchr(text, '+'); plus; plus = strchr(plus + 1, '+'))
        most++;

    struct filter *items = arena_new(arena, most, sizeof *items);
    if (!items)
        return -1;

    *filters = (struct filters){.items = items};
    while (text) {
        char item[MAX_ITEM];
        next_item(&text, "+", item);
        if (filter_from_text(item, arena, &items[filters->count]))
            return -1;
        if (items[filters->count].id != FILTER_NONE)
            filters->count++;
    }
    return 0;
}

int filters_imitate(const struct filters *real, struct arena *arena, struct filters *filters)
{
    struct filter *items = arena_new(arena, real->count, sizeof *items);
    if (!items)
        return -1;

    *filters = (struct filters){.items = items};
    for (size_t i = 0; i < real->count; i++) {
        const struct filter *filter = &real->items[i];
        if (is_type_bound(filter->id))
            return 0;

        items[i] = filter_with_defaults(filter->id);
        if (has_level(filter) && filter_set_level(&items[i], filter->parameters[0], arena))
            return -1;
    }
    filters->count = real->count;
    return 0;
}

bool filters_need_plugin(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id > FILTER_SCALEOFFSET)
            return true;
    return false;
}
