/* What filters are called. This needs no codec's library, so h5prof's own can use it. */
#include "codec/codec.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#define VARIANTS(at, ...) .variants = (const char *const[]){__VA_ARGS__, NULL}, .variant_at = (at)

static const struct codec codecs[] = {
#define CODEC(codec, number, ...) {#codec, number, __VA_ARGS__},
#define PLUGIN CODEC
#include "codec/codecs.def"
};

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
        filter.parameter_count = codec->defaults.count;
        filter.parameters = codec->defaults.values;
    }
    return filter;
}

size_t filter_inserted_parameters(int id)
{
    const struct codec *codec = codec_with_id(id);

    return codec ? codec->inserted_parameters : 0;
}

enum stock_speed filters_stock_speed(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++) {
        const struct codec *codec = codec_with_id(filters->items[i].id);
        if (codec && codec->stock != STOCK_IS_SLOW)
            return codec->stock;
    }
    return STOCK_IS_SLOW;
}

const char *filter_plugin_advice(int id)
{
    const struct codec *codec = codec_with_id(id);

    if (codec && codec->debian_package)
        return text_format("install Debian's %s, or name a folder that has it in HDF5_PLUGIN_PATH",
                           codec->debian_package);
    return codec ? NEWER_PLUGINS_ADVICE : "name its plugin's folder in HDF5_PLUGIN_PATH";
}

/* A file may hold a plugin's filter with few parameters, which leaves the rest to the plugin. */
static const char *variant_of(const struct filter *filter, const struct codec *codec)
{
    if (!codec->variants || codec->variant_at >= filter->parameter_count)
        return "";

    for (unsigned i = 0; codec->variants[i]; i++)
        if (filter->parameters[codec->variant_at] == i)
            return codec->variants[i];
    return "";
}

struct label filter_name(const struct filter *filter)
{
    const struct codec *codec = codec_with_id(filter->id);

    if (is_type_bound(filter->id))
        return label_format("%s", type_bound_names[filter->id - FILTER_NBIT]);
    if (!codec)
        return label_format("%d", filter->id);

    const char *variant = variant_of(filter, codec);
    struct label name = label_format("%s%s%s", codec->name, *variant ? ":" : "", variant);
    bool has_level = codec->most_level > 0 && codec->level_at < filter->parameter_count;
    if (!has_level || (codec->variants && !*variant))
        return name;
    return label_format("%s:%d", name.text, (int)filter->parameters[codec->level_at]);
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
    char item[MAX_ITEM];
    next_item(&text, ":", item);
    *filter = filter_with_defaults(id_from_name(item));

    const struct codec *codec = codec_with_id(filter->id);
    if (text && codec && codec->variants) {
        next_item(&text, ":", item);
        int variant = find_name(item, codec->variants);
        if (variant >= 0 &&
            filter_set_parameter(filter, codec->variant_at, (unsigned)variant, arena))
            return -1;
    }

    if (!text || !codec || codec->most_level == 0)
        return 0;
    return filter_set_parameter(filter, codec->level_at, (unsigned)strtol(text, NULL, 10), arena);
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

        if (filter_from_text(filter_name(filter).text, arena, &items[i]))
            return -1;
    }
    filters->count = real->count;
    return 0;
}
