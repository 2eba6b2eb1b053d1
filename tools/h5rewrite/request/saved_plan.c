#include "h5rewrite/request/request.h"

#include "app/values.h"
#include "base/memory.h"
#include "base/paths.h"

#include <string.h>

#define NO_FILE SIZE_MAX

/* A mistyped key would otherwise leave its change undone, with no word. */
static int check_keys(const struct saved_plan *plan, json_t *entry)
{
    const enum key *known = KEYS(KEY_file, KEY_dataset, KEY_shape, KEY_type, KEY_chunk, KEY_filter,
                                 KEY_page_bytes, KEY_file_format, KEY_auto);
    const char *name;
    json_t *value;

    json_object_foreach (entry, name, value)
        if (!keys_contain(known, key_find(name)))
            return fail("the plan in '%s' has an unknown key, '%s'; an entry may have %s",
                        plan->path, name, keys_text(known));

    bool changes_dataset = has_value(entry, KEY_chunk) || has_value(entry, KEY_filter);
    if (changes_dataset && !*get_text(entry, KEY_dataset))
        return fail("the plan in '%s' gives a chunk or filter to no dataset", plan->path);
    return 0;
}

/* Entries that name no file are for any, and are kept under an empty name. */
static int add_entry(struct saved_plan *plan, json_t *entry, bool is_typed)
{
    if (!json_is_object(entry))
        return fail("the plan in '%s' has an entry that is not an object", plan->path);
    if (is_typed && check_keys(plan, entry))
        return -1;

    ssize_t file = names_add(&plan->files, get_text(entry, KEY_file));
    if (file < 0)
        return -1;
    if (plan->files.count > 1 && names_find(&plan->files, "") >= 0)
        return fail("the plan in '%s' names a file in some entries, and not in others", plan->path);
    if ((size_t)file == json_array_size(plan->entries_by_file))
        (void)json_array_append_new(plan->entries_by_file, json_array());

    add_value(json_array_get(plan->entries_by_file, (size_t)file), entry);
    return error_status() ? -1 : 0;
}

int saved_plan_read(struct saved_plan *plan, const char *path)
{
    *plan = (struct saved_plan){.path = path, .entries_by_file = json_array()};

    /* One that is typed or cut out by hand has none of a result's other parts. */
    json_auto_t *document = saved_parse(path);
    bool is_typed = !has_value(document, KEY_schema);
    if (!document || (!is_typed && saved_check(document, path, NULL)))
        return -1;

    const json_t *entries = json_is_array(document) ? document : get_value(document, KEY_plan);
    if (!json_is_array(entries))
        return fail("'%s' has no plan; chunk, overhead --file and h5prof save one with --save",
                    path);

    EACH (entry, entries)
        if (add_entry(plan, entry, is_typed))
            return -1;
    return 0;
}

/* The plan's files, by where they are and by their names alone. */
struct file_index {
    struct names resolved, names;
    size_t *of_resolved;
    size_t *of_name; /* NO_FILE where several have that name */
};

static int index_files(const struct saved_plan *plan, struct file_index *index)
{
    index->of_resolved = arena_new(arena_current(), plan->files.count, sizeof *index->of_resolved);
    index->of_name = arena_new(arena_current(), plan->files.count, sizeof *index->of_name);
    if (!index->of_resolved || !index->of_name)
        return -1;

    for (size_t i = 0; i < plan->files.count; i++) {
        size_t known_names = index->names.count;
        ssize_t resolved = names_add(&index->resolved, path_resolved(plan->files.texts[i]));
        ssize_t name = names_add(&index->names, path_name(plan->files.texts[i]));
        if (resolved < 0 || name < 0)
            return -1;

        index->of_resolved[resolved] = i;
        index->of_name[name] = (size_t)name == known_names ? i : NO_FILE;
    }
    return 0;
}

static int match_input(const struct saved_plan *plan, const struct file_index *index,
                       const char *input, size_t *file)
{
    ssize_t resolved = names_find(&index->resolved, text_valid(path_resolved(input)));
    ssize_t name = names_find(&index->names, text_valid(path_name(input)));

    *file = NO_FILE;
    if (resolved >= 0)
        *file = index->of_resolved[resolved];
    else if (name >= 0)
        *file = index->of_name[name];

    if (name >= 0 && *file == NO_FILE)
        return fail("'%s' has plans for several files named '%s', and '%s' is none of them; run "
                    "this where the plan was saved",
                    plan->path, path_name(input), input);
    return 0;
}

int saved_plan_match(struct saved_plan *plan, const struct file_pairs *pairs)
{
    ARENA_SCOPE;
    struct file_index index = {0};
    bool any_matches = false;

    plan->file_of_input = memory_new(pairs->count, sizeof *plan->file_of_input);
    int result = plan->file_of_input ? index_files(plan, &index) : -1;
    for (size_t i = 0; i < pairs->count && result == 0; i++) {
        result = match_input(plan, &index, pairs->items[i].input, &plan->file_of_input[i]);
        any_matches |= plan->file_of_input[i] != NO_FILE;
    }

    names_free(&index.resolved);
    names_free(&index.names);
    if (result || any_matches || plan->files.count == 0)
        return result;
    if (plan->files.count > 1)
        return fail("the plan in '%s' does not fit '%s': it is for other files, such as '%s'",
                    plan->path, pairs->items[0].input, plan->files.texts[0]);

    memset(plan->file_of_input, 0, pairs->count * sizeof *plan->file_of_input);
    return 0;
}

/* People edit plans, so a shape may also be a text as on the command line. */
static int read_shape(const json_t *entry, enum key key, struct shape *shape)
{
    const json_t *value = get_value(entry, key);
    if (json_is_string(value))
        return parse_shape(key_name(key), as_text(value), key == KEY_chunk, shape);

    *shape = get_shape(entry, key);
    bool is_whole = json_is_array(value) && json_array_size(value) == shape->rank;
    for (unsigned i = 0; i < shape->rank; i++)
        is_whole &= as_real(json_array_get(value, i)) == (double)shape->dim[i];

    if (!is_whole || (key == KEY_chunk && (shape->rank == 0 || shape_elements(shape) == 0)))
        return fail("its %s is not a list of sizes", key_name(key));
    return 0;
}

static int read_rule(const json_t *entry, struct dataset_rule *rule)
{
    *rule = (struct dataset_rule){
        .pattern = get_text(entry, KEY_dataset),
        .sets_layout = has_value(entry, KEY_chunk),
        .sets_filters = has_value(entry, KEY_filter),
        .is_planned = true,
        .has_planned_shape = has_value(entry, KEY_shape),
        .planned_type = has_value(entry, KEY_type) ? get_text(entry, KEY_type) : NULL,
        .planned_filters = has_value(entry, KEY_filter) ? get_text(entry, KEY_filter) : NULL,
    };
    if (rule->has_planned_shape && read_shape(entry, KEY_shape, &rule->planned_shape))
        return -1;

    bool is_contiguous = strcasecmp(get_text(entry, KEY_chunk), "contiguous") == 0;
    return rule->sets_layout && !is_contiguous ? read_shape(entry, KEY_chunk, &rule->chunk) : 0;
}

/* The command line overrides these. */
static int read_file_settings(const json_t *entry, struct rewrite_request *request)
{
    if (has_value(entry, KEY_file_format) && request->format == FORMAT_NOT_GIVEN &&
        parse_choice("file_format", get_text(entry, KEY_file_format), format_choice_names,
                     &request->format))
        return -1;
    if (!has_value(entry, KEY_page_bytes) || request->page_bytes != UNKNOWN)
        return 0;

    double bytes = get_real(entry, KEY_page_bytes);
    if (bytes != NO_PAGES && !(bytes >= LEAST_PAGE_BYTES && bytes <= (double)MOST_PAGE_BYTES))
        return fail("its page_bytes is not a number from 512 to 2^30");
    request->page_bytes = (uint64_t)bytes;
    return 0;
}

int saved_plan_request(const struct saved_plan *plan, size_t input, struct rewrite_request *request)
{
    const json_t *entries = json_array_get(plan->entries_by_file, plan->file_of_input[input]);
    if (!entries)
        return 0;

    request->rules = arena_new(arena_current(), json_array_size(entries), sizeof *request->rules);
    if (!request->rules)
        return -1;

    EACH (entry, entries) {
        request->shrinks |= get_flag(entry, KEY_auto);
        bool is_for_dataset = has_value(entry, KEY_dataset);
        if (read_file_settings(entry, request) ||
            (is_for_dataset && read_rule(entry, &request->rules[request->rule_count++])))
            return error_locate("the plan in '%s' for '%s'", plan->path,
                                get_text(entry, is_for_dataset ? KEY_dataset : KEY_file));
    }
    return 1;
}

void saved_plan_free(struct saved_plan *plan)
{
    names_free(&plan->files);
    json_decref(plan->entries_by_file);
    free(plan->file_of_input);
}
