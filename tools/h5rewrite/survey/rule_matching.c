#include "h5rewrite/survey/internal.h"

#include "base/paths.h"
#include "dataset/input.h"
#include "hdf5/objects.h"

#include <fnmatch.h>
#include <string.h>

/* Whether the object is a dataset. */
static bool give_rule(struct survey *survey, struct dataset_rule *rule, size_t object,
                      const char *name, bool is_named)
{
    struct surveyed_dataset *dataset = survey_find_dataset(survey, object);
    if (!dataset)
        return false;

    if (rule->sets_layout) {
        dataset->layout_rule = rule;
        dataset->layout_is_named = is_named;
    }
    if (rule->sets_filters) {
        dataset->filter_rule = rule;
        dataset->filter_is_named = is_named;
    }
    if (strcmp(name, dataset->name) != 0)
        dataset->name = arena_text(&survey->arena, path_join("/", name));
    rule->has_matched = true;
    return true;
}

static herr_t refuse_to_follow(const char *parent_file, const char *parent_group, const char *file,
                               const char *object, unsigned *flags, hid_t access, void *other_file)
{
    (void)parent_file, (void)parent_group, (void)object, (void)flags, (void)access;

    *(const char **)other_file = arena_text(arena_current(), file);
    return -1;
}

/* A saved result spells bytes that are not UTF-8 as \xNN. */
static size_t find_respelt(const struct inventory *inventory, const char *path)
{
    for (size_t i = 0; strstr(path, "\\x") && i < inventory->count; i++) {
        ARENA_SCOPE;
        if (strcmp(text_valid(inventory->objects[i].path), path) == 0)
            return i;
    }
    return NO_OBJECT;
}

/* Sets `object` to the one at that very path, through soft links too; or to NO_OBJECT. */
static int find_named(const struct survey *survey, const char *path, size_t *object)
{
    const char *other_file = NULL;
    H5_AUTO hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    if (access < 0 || H5Pset_elink_cb(access, refuse_to_follow, &other_file) < 0)
        return h5_fail("cannot look for '%s'", path);

    H5_AUTO hid_t id = H5Oopen(survey->file, path, access);
    if (other_file)
        return fail("'%s' in '%s' is a link into '%s'; rewrite that file", path, survey->input,
                    other_file);

    *object = find_respelt(&survey->inventory, path);
    if (id < 0)
        return error_status() ? -1 : 0;

    uint64_t address;
    if (h5_object_address(id, &address))
        return -1;
    *object = inventory_find(&survey->inventory, address);
    return 0;
}

/* A star also takes in slashes. */
static bool match_glob(struct survey *survey, struct dataset_rule *rule)
{
    const struct inventory *inventory = &survey->inventory;
    const char *pattern = rule->pattern ? rule->pattern : "*";
    bool matches = false;

    for (size_t object = 0; object < inventory->count; object++) {
        const struct object *group = &inventory->objects[object];
        if (object >= inventory->linked_count && fnmatch(pattern, group->path, 0) == 0)
            matches |= give_rule(survey, rule, object, group->path, false);

        for (size_t i = 0; i < group->link_count; i++) {
            ARENA_SCOPE;
            const struct link *link = &inventory->links.items[group->first_link + i];
            const char *path = link_path(group, link);

            if (fnmatch(pattern, path, 0) == 0 || fnmatch(pattern, path + 1, 0) == 0)
                matches |=
                    give_rule(survey, rule, inventory_find(inventory, link->address), path, false);
        }
    }
    return matches;
}

static int match_rule(struct survey *survey, struct dataset_rule *rule)
{
    ARENA_SCOPE;
    size_t object = NO_OBJECT;
    const char *path = rule->pattern ? input_meant_path(survey->file, rule->pattern) : NULL;
    if (path && find_named(survey, path, &object))
        return -1;
    if (path && give_rule(survey, rule, object, path, !rule->is_planned))
        return 0;

    if (rule->is_planned)
        return fail("the plan no longer fits '%s': it has no dataset '%s'", survey->input,
                    rule->pattern);
    if (object != NO_OBJECT && survey->inventory.objects[object].type == H5I_GROUP)
        return fail_usage("--dataset: '%s' in '%s' is a group; for its datasets, give '%s/*'",
                          rule->pattern, survey->input, rule->pattern);

    if (!match_glob(survey, rule) && rule->pattern)
        messages_note(survey->messages, "No dataset of '%s' matches '%s'.", survey->input,
                      rule->pattern);
    return 0;
}

bool request_has_globs(const struct rewrite_request *request)
{
    for (size_t i = 0; i < request->rule_count; i++)
        if (!request->rules[i].pattern || strchr(request->rules[i].pattern, '*'))
            return true;
    return false;
}

int match_rules(struct survey *survey)
{
    for (size_t i = 0; i < survey->request.rule_count; i++)
        if (match_rule(survey, &survey->request.rules[i]))
            return -1;
    return 0;
}

int check_rules_matched(const struct rewrite_request *request, const struct file_pairs *pairs)
{
    for (size_t i = 0; i < request->rule_count; i++) {
        const struct dataset_rule *rule = &request->rules[i];
        if (rule->pattern && !rule->has_matched)
            return fail("--dataset: no dataset of '%s'%s matches '%s'; overhead --file lists them",
                        pairs->items[0].input, pairs->count > 1 ? " or of any other input" : "",
                        rule->pattern);
    }
    return 0;
}
