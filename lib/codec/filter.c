#include "codec/filter.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>

/* What H5Pset_szip stores for nearest-neighbour coding. */
#define SZIP_OPTIONS 161
#define SZIP_BLOCK_PIXELS 8

#define SCALEOFFSET_OF_INTEGERS 2
#define SCALEOFFSET_SIZE_AT 4
#define SCALEOFFSET_HAS_FILL_AT 7
#define BITSHUFFLE_INSERTED_PARAMETERS 3

static const char *const blosc_codecs[] = {"blosclz", "lz4",  "lz4hc", "snappy",
                                           "zlib",    "zstd", NULL};
static const char *const bitshuffle_codecs[] = {"none", "", "lz4", "zstd", NULL};

/* Tables, JSON and traces give these names in place of the numbers. The defaults are h5py's and
 * hdf5plugin's. A parameter that the plugin sets for itself is 0. */
/* clang-format off */
static const struct codec codecs[] = {
    {"gzip", FILTER_GZIP, 1, {4}, .least_level = 0, .most_level = 9},
    {"shuffle", FILTER_SHUFFLE, .parameter_count = 0},
    {"szip", FILTER_SZIP, 2, .parameters = {SZIP_OPTIONS, SZIP_BLOCK_PIXELS}},
    {"fletcher32", FILTER_FLETCHER32, .parameter_count = 0},
    {"zstd", FILTER_ZSTD, 1, {3}, .least_level = 1, .most_level = 22},
    {"lz4", FILTER_LZ4, 1, {0}, .debian_package = "hdf5-filter-plugin"},
    {"lzf", FILTER_LZF, .debian_package = "hdf5-plugin-lzf"},
    {"bzip2", FILTER_BZIP2, 1, {9}, .least_level = 1, .most_level = 9,
     .debian_package = "hdf5-filter-plugin"},
    {"blosc", FILTER_BLOSC, 7, {0, 0, 0, 0, 5, 1, 1}, blosc_codecs, .variant_at = 6,
     .least_level = 0, .most_level = 9, .level_at = 4,
     .debian_package = "hdf5-filter-plugin-blosc-serial"},
    {"bitshuffle", FILTER_BITSHUFFLE, 6, {0, 0, 0, 0, 2, 3}, bitshuffle_codecs, .variant_at = 4,
     .debian_package = "bitshuffle"},
};
/* clang-format on */

/* JPEG-XR, ZFP, B3D, SZ, JPEG, BitGroom, Granular BitRound, SZ3, SPERR, FFMPEG and BitRound. */
static const int lossy_plugins[] = {32007, 32013, 32016, 32017, 32019, 32022,
                                    32023, 32024, 32028, 32030, 37373};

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

int filter_set_parameter(struct filter *filter, size_t at, unsigned value, struct arena *arena)
{
    size_t count = max_u64(filter->parameter_count, at + 1);
    unsigned *parameters = arena_new(arena, count, sizeof *parameters);
    if (!parameters)
        return -1;

    for (size_t i = 0; i < filter->parameter_count; i++)
        parameters[i] = filter->parameters[i];
    parameters[at] = value;

    filter->parameter_count = count;
    filter->parameters = parameters;
    return 0;
}

size_t filter_inserted_parameters(int id)
{
    return id == FILTER_BITSHUFFLE ? BITSHUFFLE_INSERTED_PARAMETERS : 0;
}

bool filter_is_lossy(const struct filter *filter)
{
    /* Integers lose nothing if HDF5 is left to count their bits. */
    if (filter->id == FILTER_SCALEOFFSET)
        return filter->parameter_count < 2 || filter->parameters[0] != SCALEOFFSET_OF_INTEGERS ||
               filter->parameters[1] != 0;

    for (size_t i = 0; i < COUNT_OF(lossy_plugins); i++)
        if (filter->id == lossy_plugins[i])
            return true;
    return false;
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

int filters_copy(const struct filters *filters, struct arena *arena, struct filters *copy)
{
    struct filter *items = arena_new(arena, filters->count, sizeof *items);
    if (!items)
        return -1;

    for (size_t i = 0; i < filters->count; i++) {
        items[i] = filters->items[i];
        if (items[i].parameter_count > 0 &&
            filter_set_parameter(&items[i], 0, items[i].parameters[0], arena))
            return -1;
    }

    *copy = (struct filters){items, filters->count};
    return 0;
}

const struct filter *filters_find(const struct filters *filters, int id)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id == id)
            return &filters->items[i];
    return NULL;
}

static bool filter_equal(const struct filter *a, const struct filter *b)
{
    if (a->id != b->id || a->parameter_count != b->parameter_count)
        return false;

    for (size_t i = 0; i < a->parameter_count; i++)
        if (a->parameters[i] != b->parameters[i])
            return false;
    return true;
}

bool filters_equal(const struct filters *a, const struct filters *b)
{
    if (a->count != b->count)
        return false;

    for (size_t i = 0; i < a->count; i++)
        if (!filter_equal(&a->items[i], &b->items[i]))
            return false;
    return true;
}

/* After scale-offset's fill value, older versions of HDF5 stored whatever was in memory. */
static struct filter without_unused_parameters(struct filter filter)
{
    if (filter.id != FILTER_SCALEOFFSET || filter.parameter_count <= SCALEOFFSET_HAS_FILL_AT)
        return filter;

    size_t used = SCALEOFFSET_HAS_FILL_AT + 1;
    if (filter.parameters[SCALEOFFSET_HAS_FILL_AT])
        used += ceil_div(filter.parameters[SCALEOFFSET_SIZE_AT], sizeof *filter.parameters);
    filter.parameter_count = min_u64(filter.parameter_count, used);
    return filter;
}

bool filters_decode_alike(const struct filters *a, const struct filters *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        struct filter of_a = without_unused_parameters(a->items[i]);
        struct filter of_b = without_unused_parameters(b->items[i]);
        if (!filter_equal(&of_a, &of_b))
            return false;
    }
    return a->count == b->count;
}

bool filters_need_plugin(const struct filters *filters)
{
    for (size_t i = 0; i < filters->count; i++)
        if (filters->items[i].id > FILTER_SCALEOFFSET)
            return true;
    return false;
}
