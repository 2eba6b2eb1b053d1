#include "advice/wording/wording.h"

#include "base/memory.h"
#include "base/name_groups.h"

#include <math.h>
#include <string.h>

struct finding finding_about(const char *code, const struct dataset *dataset)
{
    return (struct finding){
        .code = code,
        .file = dataset->file,
        .dataset = dataset->name,
        .fix = "",
        .rewrite = NO_REWRITE,
        .saving_bytes = UNKNOWN,
        .saving_s = NAN,
        .cost_s = NAN,
        .boost_saving_s = NAN,
    };
}

static void keep_texts(struct finding *finding, struct arena *arena)
{
    const char **texts[] = {&finding->file,    &finding->dataset,     &finding->site,
                            &finding->message, &finding->alike.label, &finding->action,
                            &finding->fix,     &finding->plan.filter};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_text(arena, *texts[i]);

    for (size_t i = 0; i < finding->alternative_count; i++) {
        struct advice *advice = &finding->alternatives[i].advice;
        *advice =
            (struct advice){arena_text(arena, advice->message), arena_text(arena, advice->fix)};
    }
}

int findings_add(struct findings *findings, const struct finding *finding,
                 const struct dataset *dataset, const struct program *program)
{
    ARENA_SCOPE;
    if (!finding->message)
        return fail("the finding %s has no message", finding->code);
    if (memory_reserve(&findings->items, &findings->capacity, findings->count + 1,
                       sizeof *findings->items))
        return -1;

    struct finding *added = &findings->items[findings->count++];
    const char *planned = fix_for_plan(&finding->plan, dataset, program);
    *added = *finding;
    added->fix = *finding->fix ? text_join(planned, "\n", finding->fix) : planned;
    keep_texts(added, &findings->arena);

    if (fix_rewrites(&finding->plan, dataset, program))
        added->rewrite = rewrites_add(&findings->rewrites, &finding->plan, dataset, NULL);
    if (added->rewrite != NO_REWRITE && program->has_several_files)
        rewrites_mark_series(&findings->rewrites, added->rewrite);
    return error_status() ? -1 : 0;
}

struct finding_group {
    struct alike alike;
    double saving_s;
    uint64_t saving_bytes;
};

/* One that already stands for a group goes by that group's label. */
static struct named_object name_of(const struct finding *finding)
{
    uint64_t code = hash_text(0, finding->code);

    if (finding->alike.label)
        return (struct named_object){.kind = hash_text(code, finding->alike.label)};
    return (struct named_object){.file = finding->file, .name = finding->dataset, .kind = code};
}

static void add_to_group(struct finding_group *group, const struct finding *finding)
{
    if (group->alike.members == 0)
        *group = (struct finding_group){
            .alike.label = finding->alike.label, .saving_s = NAN, .saving_bytes = UNKNOWN};
    group->alike.members += max_u64(1, finding->alike.members);

    if (!isnan(finding->saving_s))
        group->saving_s = fmax(0, group->saving_s) + finding->saving_s;
    if (finding->saving_bytes != UNKNOWN)
        group->saving_bytes = (group->saving_bytes == UNKNOWN ? 0 : group->saving_bytes) +
                              finding->saving_bytes - finding->shared_bytes;
}

static int sum_groups(struct findings *findings, const struct name_groups *names, double whole_s)
{
    struct finding_group *groups = arena_new(arena_current(), names->count, sizeof *groups);
    if (!groups)
        return -1;

    for (size_t i = 0; i < findings->count; i++)
        add_to_group(&groups[names->group_of[i]], &findings->items[i]);

    for (size_t i = 0; i < names->count; i++) {
        const char *label = groups[i].alike.label ? NULL : name_group_label(names, i);
        if (label && strchr(label, '*') && groups[i].alike.members > 1)
            groups[i].alike.label = arena_text(&findings->arena, label);
    }

    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        const struct finding_group *group = &groups[names->group_of[i]];

        finding->alike = group->alike.members > 1 ? group->alike : (struct alike){0};
        finding->saving_s = group->saving_s > whole_s ? whole_s : group->saving_s;
        finding->group_saving_bytes = group->saving_bytes;
        finding->is_minor =
            !finding->is_about_memory && group->saving_s < LEAST_SAVED_SHARE * whole_s;
    }
    return 0;
}

/* Each is 0 where it is not known. */
static double seconds_saved(const struct finding *finding)
{
    return fmax(0, finding->saving_s);
}

static double bytes_saved(uint64_t saving_bytes)
{
    return saving_bytes == UNKNOWN ? 0 : (double)saving_bytes;
}

/* Seconds and bytes have no rate of exchange, so bytes decide only among equal times. Findings that
 * tie in all keep their places in the array. */
static int by_saving(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left;
    const struct finding *b = *(const struct finding *const *)right;
    const double leads[] = {
        seconds_saved(a) - seconds_saved(b),
        bytes_saved(a->group_saving_bytes) - bytes_saved(b->group_saving_bytes),
        bytes_saved(a->saving_bytes - a->shared_bytes) -
            bytes_saved(b->saving_bytes - b->shared_bytes),
    };

    for (size_t i = 0; i < COUNT_OF(leads); i++)
        if (leads[i] != 0)
            return leads[i] > 0 ? -1 : 1;
    return a < b ? -1 : 1;
}

static int sort(struct findings *findings)
{
    const struct finding **order =
        arena_new(arena_current(), findings->count, sizeof(const struct finding *));
    struct finding *sorted = order ? memory_new(findings->count, sizeof *sorted) : NULL;
    if (!sorted)
        return -1;

    for (size_t i = 0; i < findings->count; i++)
        order[i] = &findings->items[i];
    qsort(order, findings->count, sizeof(const struct finding *), by_saving);
    for (size_t i = 0; i < findings->count; i++)
        sorted[i] = *order[i];

    free(findings->items);
    findings->items = sorted;
    findings->capacity = findings->count;
    return 0;
}

int findings_add_commands(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        ARENA_SCOPE;
        struct finding *finding = &findings->items[i];
        if (finding->rewrite == NO_REWRITE)
            continue;

        const char *fix = rewrites_before(&findings->rewrites, finding->rewrite, finding->fix);
        finding->fix = arena_text(&findings->arena, fix);
    }
    return error_status() ? -1 : 0;
}

int findings_rank(struct findings *findings, double whole_s)
{
    ARENA_SCOPE;
    struct named_object *objects = arena_new(arena_current(), findings->count, sizeof *objects);
    if (!objects)
        return -1;
    for (size_t i = 0; i < findings->count; i++)
        objects[i] = name_of(&findings->items[i]);

    struct name_groups names;
    int result = name_groups_make(&names, objects, findings->count);
    if (result == 0)
        result = sum_groups(findings, &names, whole_s);
    name_groups_free(&names);

    return result || findings_add_commands(findings) ? -1 : sort(findings);
}

void findings_free(struct findings *findings)
{
    free(findings->items);
    rewrites_free(&findings->rewrites);
    arena_free(&findings->arena);
    *findings = (struct findings){0};
}
