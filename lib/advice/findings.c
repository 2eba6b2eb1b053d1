#include "advice/findings.h"

#include "advice/rules.h"
#include "base/memory.h"

struct rule {
    const char *code;
    bool (*find)(const struct evidence *evidence, struct finding *finding);
    unsigned sources;
};

static const struct rule rules[] = {
#define RULE(code, function, sources) {code, function, sources},
#include "advice/rules.def"
#undef RULE
};

static unsigned sources_of(const struct evidence *evidence)
{
    unsigned sources = 0;

    if (evidence->usage)
        sources |= FROM_USAGE;
    if (evidence->diagnosis)
        sources |= FROM_MODEL;
    if (evidence->footprint)
        sources |= FROM_FOOTPRINT;
    if (evidence->file_footprint)
        sources |= FROM_FILE;
    return sources;
}

static int add(struct findings *findings, const struct finding *found,
               const struct evidence *evidence)
{
    if (!found->message)
        return fail("the rule for %s gave no message", found->code);
    if (memory_reserve(&findings->items, &findings->capacity, findings->count + 1,
                       sizeof *findings->items))
        return -1;

    const char *planned = fix_for_plan(&found->plan, evidence->dataset, &evidence->program);
    const char *fix = *found->fix ? text_join(planned, "\n", found->fix) : planned;

    struct finding *finding = &findings->items[findings->count++];
    *finding = *found;
    finding->file = arena_text(&findings->arena, evidence->dataset->file);
    finding->dataset = arena_text(&findings->arena, evidence->dataset->name);
    finding->message = arena_text(&findings->arena, found->message);
    finding->fix = arena_text(&findings->arena, fix);
    return error_status() ? -1 : 0;
}

int findings_judge(struct findings *findings, const struct evidence *evidence)
{
    ARENA_SCOPE;
    unsigned sources = sources_of(evidence);

    /* Its users can change neither how it is stored nor how it is used. */
    if (is_pytables_index(evidence->dataset->file, evidence->dataset->name))
        return 0;

    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!(rule->sources & sources))
            continue;

        struct finding finding = {.code = rule->code, .fix = "", .saving_bytes = UNKNOWN};
        if (!rule->find(evidence, &finding))
            continue;
        if (finding.plan.chunk.rank && why_chunks_must_stay(evidence->dataset, &evidence->program))
            continue;
        if (add(findings, &finding, evidence))
            return -1;
    }
    return 0;
}

/* Findings of equal saving keep their places in the array. */
static int by_saving(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left;
    const struct finding *b = *(const struct finding *const *)right;

    if (a->saving_bytes == b->saving_bytes)
        return a < b ? -1 : 1;
    if (a->saving_bytes == UNKNOWN || b->saving_bytes == UNKNOWN)
        return a->saving_bytes == UNKNOWN ? 1 : -1;
    return a->saving_bytes > b->saving_bytes ? -1 : 1;
}

int findings_sort_by_saving(struct findings *findings)
{
    ARENA_SCOPE;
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

void findings_free(struct findings *findings)
{
    free(findings->items);
    arena_free(&findings->arena);
    *findings = (struct findings){0};
}
