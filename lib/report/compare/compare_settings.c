#include "report/compare/internal.h"

#include "codec/filter.h"

#include <string.h>

/* Parameters that set how long or where we look, not what at. A command may have been mended. */
static const enum key *const not_workload =
    KEYS(KEY_runs, KEY_time_s, KEY_verify, KEY_advise, KEY_memory_bytes, KEY_exact, KEY_strict,
         KEY_diagnosed, KEY_command);

/* A parameter, or a part of the environment, that is not the same in both. */
struct difference {
    const char *name;
    const char *before;
    const char *after;
};

struct differences {
    struct difference *all;
    size_t count;
};

static void add_if_different(struct differences *differences, const char *name,
                             const json_t *before, const json_t *after)
{
    /* An earlier release lacks the flags that came later. */
    if (json_equal(before, after) || (!before && json_is_false(after)) ||
        (!after && json_is_false(before)))
        return;

    /* Editors and jq rewrite 1.0 as 1, so values are compared as the text that they stand for. */
    struct difference difference = {
        .name = name,
        .before = column_text(UNIT_TEXT, before),
        .after = column_text(UNIT_TEXT, after),
    };
    if (strcmp(difference.before, difference.after) != 0)
        differences->all[differences->count++] = difference;
}

/* Over the keys of either object. The list lives in the current arena. */
static struct differences find_differences(json_t *before, json_t *after)
{
    size_t most = json_object_size(before) + json_object_size(after);
    struct differences found = {.all = arena_new(arena_current(), most, sizeof *found.all)};
    if (!found.all)
        return found;

    const char *name;
    json_t *value;
    json_object_foreach (after, name, value)
        add_if_different(&found, name, json_object_get(before, name), value);
    json_object_foreach (before, name, value)
        if (!json_object_get(after, name))
            add_if_different(&found, name, value, NULL);

    return found;
}

/* Release 1.0.0 gave every plugin's filter by its number alone. */
static bool is_renamed_filter(const struct difference *difference)
{
    struct filters now;
    if (key_find(difference->name) != KEY_filter ||
        filters_from_text(difference->after, arena_current(), &now))
        return false;

    const char *former_text = "";
    for (const struct filter *filter = now.items; filter < now.items + now.count; filter++) {
        bool is_plugin = filter->id >= FIRST_PLUGIN_FILTER;
        struct label name = is_plugin ? label_format("%d", filter->id) : filter_name(filter);
        former_text = text_join(former_text, "+", name.text);
    }
    return strcmp(former_text, difference->before) == 0;
}

static bool is_moved_input(const char *name, const json_t *baseline, const json_t *report)
{
    enum key key = key_find(name);

    return keys_contain(KEYS(KEY_file, KEY_trace, KEY_plan), key) &&
           moved_files_are_same(get_value(report_parameters(baseline), key),
                                get_value(report_parameters(report), key));
}

int check_same_workload(const json_t *baseline, const json_t *report)
{
    struct differences found =
        find_differences(report_parameters(baseline), report_parameters(report));
    const char *list = "";

    for (size_t i = 0; i < found.count; i++) {
        const struct difference *difference = &found.all[i];
        if (keys_contain(not_workload, key_find(difference->name)) ||
            is_renamed_filter(difference) || is_moved_input(difference->name, baseline, report))
            continue;

        list = text_join(list, "; ",
                         text_format("%s was %s and is now %s", difference->name,
                                     difference->before, difference->after));
    }

    return *list ? fail_usage("--compare: the workloads differ: %s", list) : 0;
}

void put_environment_differences(json_t *comparison, const json_t *baseline, const json_t *report)
{
    struct differences found =
        find_differences(report_environment(baseline), report_environment(report));
    json_t *entries = put_array(comparison, KEY_environment);

    for (size_t i = 0; i < found.count; i++) {
        json_t *entry = add_object(entries);

        put_text(entry, KEY_name, found.all[i].name);
        put_text(entry, KEY_before, found.all[i].before);
        put_text(entry, KEY_after, found.all[i].after);
    }
}
