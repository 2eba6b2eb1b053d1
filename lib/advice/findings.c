#include "advice/findings.h"

#include "advice/rules.h"
#include "base/memory.h"

#include <math.h>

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
    if (evidence->group)
        sources |= FROM_GROUP;
    if (evidence->files)
        sources |= FROM_FILE_USAGE;
    if (evidence->built_indexes)
        sources |= FROM_BUILT_INDEXES;
    if (evidence->boost)
        sources |= FROM_BOOST;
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
    finding->file = arena_text(&findings->arena, found->file);
    finding->dataset = arena_text(&findings->arena, found->dataset);
    finding->site = arena_text(&findings->arena, found->site);
    finding->alike.label = arena_text(&findings->arena, found->alike.label);
    finding->message = arena_text(&findings->arena, found->message);
    finding->fix = arena_text(&findings->arena, fix);
    finding->plan.filter = arena_text(&findings->arena, found->plan.filter);

    if (fix_rewrites(&found->plan, evidence->dataset, &evidence->program))
        finding->rewrite = rewrites_add(&findings->rewrites, &found->plan, evidence->dataset, NULL);
    if (finding->rewrite != NO_REWRITE && evidence->program.has_several_files)
        rewrites_mark_series(&findings->rewrites, finding->rewrite);
    return error_status() ? -1 : 0;
}

int findings_judge(struct findings *findings, const struct evidence *evidence)
{
    ARENA_SCOPE;
    unsigned sources = sources_of(evidence);

    if (evidence->diagnosis)
        findings->modelled_s += evidence->diagnosis->cures.present.seconds;

    /* Its users can change neither how it is stored nor how it is used. */
    if (is_pytables_index(evidence->dataset->file, evidence->dataset->name))
        return 0;

    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!(rule->sources & sources))
            continue;

        struct finding finding = {
            .code = rule->code,
            .file = evidence->dataset->file,
            .dataset = evidence->dataset->name,
            .site = evidence->program.site.place,
            .alike = evidence->alike,
            .fix = "",
            .rewrite = NO_REWRITE,
            .saving_bytes = UNKNOWN,
            .saving_s = NAN,
            .boost_saving_s = NAN,
        };
        if (!rule->find(evidence, &finding))
            continue;
        if (finding.plan.chunk.rank && why_chunks_must_stay(evidence->dataset, &evidence->program))
            continue;
        if (add(findings, &finding, evidence))
            return -1;
    }
    return 0;
}

int findings_offer_boost(struct findings *findings, size_t which, const struct boost_gain *gain)
{
    ARENA_SCOPE;
    struct finding *finding = &findings->items[which];
    const char *line = text_format("h5boost -- %s  # or change nothing: this saves about %s",
                                   gain->command, label_seconds(gain->saving_s).text);

    finding->fix = arena_text(&findings->arena, text_join(finding->fix, "\n", line));
    finding->boost_saving_s = gain->saving_s;
    return error_status() ? -1 : 0;
}

void findings_free(struct findings *findings)
{
    free(findings->items);
    rewrites_free(&findings->rewrites);
    arena_free(&findings->arena);
    *findings = (struct findings){0};
}
