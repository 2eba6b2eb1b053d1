#include "app/filter_values.h"

#include "app/values.h"
#include "codec/codec.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#define PART_SEPARATORS ":="

static int refuse_filter(const char *option, const char *text)
{
    return fail_usage("%s: '%s' is not " FILTER_HELP "; for example shuffle+gzip:4", option, text);
}

static int parse_parameter(const char *option, const char *text, unsigned least, unsigned most,
                           size_t at, struct filter *filter)
{
    uint64_t value;

    if (parse_count(option, text, least, most, &value))
        return -1;
    return filter_set_parameter(filter, at, (unsigned)value, arena_current());
}

/* `rest` is NULL, or the parameters that the plugin is to be given. */
static int parse_numbered(const char *option, const char *number, const char *rest,
                          struct filter *filter)
{
    uint64_t id;
    if (parse_count(option, number, 1, MAX_FILTER_ID, &id))
        return -1;

    *filter = filter_with_defaults((int)id);
    if (rest || id >= FIRST_PLUGIN_FILTER)
        filter->parameter_count = 0;

    for (size_t at = filter_inserted_parameters(filter->id); rest; at++) {
        char item[MAX_ITEM];
        next_item(&rest, PART_SEPARATORS, item);
        if (parse_parameter(text_format("%s parameter", option), item, 0, UINT_MAX, at, filter))
            return -1;
    }
    return 0;
}

static int parse_variant(const char *option, const char *text, const struct codec *codec,
                         struct filter *filter)
{
    int variant = *text ? find_name(text, codec->variants) : -1;
    if (variant >= 0)
        return filter_set_parameter(filter, codec->variant_at, (unsigned)variant, arena_current());

    const char *names = "";
    for (const char *const *name = codec->variants; *name; name++)
        if (**name)
            names = text_join(names, ", ", *name);
    return fail_usage("%s: '%s' is not a codec of %s; choose from %s", option, text, codec->name,
                      names);
}

static int parse_filter(const char *option, const char *text, struct filter *filter)
{
    char item[MAX_ITEM];
    const char *rest = text;
    next_item(&rest, PART_SEPARATORS, item);

    if (isdigit((unsigned char)*item))
        return parse_numbered(option, item, rest, filter);
    if (!rest && strcasecmp(item, "none") == 0) {
        *filter = filter_with_defaults(FILTER_NONE);
        return 0;
    }

    const struct codec *codec = codec_find(item);
    if (!codec)
        return refuse_filter(option, text);
    *filter = filter_with_defaults(codec->id);

    if (rest && codec->variants) {
        next_item(&rest, PART_SEPARATORS, item);
        if (parse_variant(option, item, codec, filter))
            return -1;
    }

    if (!rest)
        return 0;
    if (codec->most_level == 0)
        return refuse_filter(option, text);
    return parse_parameter(text_format("%s %s level", option, codec->name), rest,
                           codec->least_level, codec->most_level, codec->level_at, filter);
}

int parse_filters(const char *option, const char *list, struct filters *filters)
{
    struct filter *items = arena_new(arena_current(), MAX_OPTION_FILTERS, sizeof *items);
    if (!items)
        return -1;

    *filters = (struct filters){.items = items};
    while (list) {
        if (filters->count == MAX_OPTION_FILTERS)
            return fail_usage("%s: at most %d filters can be joined", option, MAX_OPTION_FILTERS);

        char item[MAX_ITEM];
        next_item(&list, "+", item);
        if (parse_filter(option, item, &items[filters->count]))
            return -1;
        if (items[filters->count].id != FILTER_NONE)
            filters->count++;
    }
    return 0;
}
