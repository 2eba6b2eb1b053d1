/* From the chooser's candidates to findings in words. */
#include "advice/diagnosis/internal.h"
#include "base/paths.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_subject(struct subject *sum, const struct subject *subject)
{
    usage_merge(&sum->data.usage, &subject->data.usage);
    slow_usage_merge(&sum->data.slow, &subject->data.slow);
    sum->data.may_be_recoded |= subject->data.may_be_recoded;

    /* One dataset is two subjects if it was given two caches. */
    if (subject->group == sum->group && !subject->alike.label)
        return;
    sum->data.bytes = min_u64(MAX_SIZE, sum->data.bytes + subject->data.bytes);
    sum->data.distinct_bytes += subject->data.distinct_bytes;
    sum->alike.members = subject_members(sum) + subject_members(subject);
}

/* Such as "/u, /v and 3 more". Groups that differ only in their types have one name. */
static const char *label_of(const struct choice *choice)
{
    const char *label = subject_name(choice->proposals[0]->subject);
    size_t names = 1;

    for (size_t i = 1; i < choice->count; i++) {
        const char *name = subject_name(choice->proposals[i]->subject);
        size_t first = 0;
        while (strcmp(subject_name(choice->proposals[first]->subject), name) != 0)
            first++;

        if (first == i && ++names == 2)
            label = text_format("%s, %s", label, name);
    }
    return names > 2 ? text_format("%s and %zu more", label, names - 2) : label;
}

/* As literals; NULL if none has a name. */
static const char *names_of(const struct choice *choice)
{
    const char *names = "";

    for (size_t i = 0; i < choice->count; i++) {
        const char *name = subject_literals(choice->proposals[i]->subject);
        if (!strstr(names, name))
            names = text_join(names, ", ", name);
    }
    return *names ? names : NULL;
}

/* One line of the program sets the cache of them all. */
static struct plan join_proposals(struct choice *choice)
{
    struct plan plan = choice->proposals[0]->plan;

    for (size_t i = 1; i < choice->count; i++) {
        const struct proposal *proposal = choice->proposals[i];
        add_subject(&choice->subject, proposal->subject);
        if (plan.sets_cache && plan.cache.bytes > 0 && proposal->plan.sets_cache)
            plan.cache = cache_covering(&plan.cache, &proposal->plan.cache);
    }

    choice->subject.program.dataset_names = names_of(choice);

    struct alike *alike = &choice->subject.alike;
    alike->label = alike->members > 1 ? label_of(choice) : NULL;
    return plan;
}

static struct finding finding_of(const struct candidate *candidate)
{
    struct choice *choice = candidate->choice;
    const struct subject *subject = &choice->subject;
    struct finding finding = finding_about(choice->proposals[0]->code, &(struct dataset){0});

    finding.plan = join_proposals(choice);
    candidate->cure->word(choice, &finding);

    finding.file = subject->dataset.file;
    if (!finding.dataset)
        finding.dataset = subject->dataset.name;
    finding.site = subject->program.site.place;
    finding.alike = subject->alike.members > 1 ? subject->alike : (struct alike){0};

    finding.saving_s = choice->saving_s;
    finding.is_about_memory = candidate->is_about_memory;
    finding.is_minor =
        !finding.is_about_memory && !gate_passes_time(choice->saving_s, subject->run->elapsed_s);
    if (candidate->cure == &cure_boost)
        finding.boost_saving_s = choice->saving_s;
    return finding;
}

/* Its rewrite is not the run's plan, so it gets a list of its own. */
static int add_alternative(struct finding *finding, const struct candidate *other)
{
    struct finding worded = finding_of(other);
    if (other->cure == &cure_boost) {
        const char *line = text_format("%s  # with no other change, this saves about %s",
                                       worded.fix, label_seconds(worded.saving_s).text);
        bool comes_first =
            strcmp(worded.code, finding->code) == 0 && 2 * worded.saving_s >= finding->saving_s;
        finding->fix =
            comes_first ? text_join(line, "\n", finding->fix) : text_join(finding->fix, "\n", line);
        finding->boost_saving_s = worded.saving_s;
        return 0;
    }

    bool is_as_useful = 2 * worded.saving_s >= finding->saving_s;
    if (!is_as_useful || strcmp(worded.action, finding->action) == 0 ||
        (strcmp(worded.code, finding->code) == 0 && !other->cure->is_another_way) ||
        finding->alternative_count == MOST_ALTERNATIVES)
        return 0;

    const struct subject *subject = &other->choice->subject;
    struct findings alone = {0};
    int result = findings_add(&alone, &worded, &subject->dataset, &subject->program);
    if (result == 0 && (result = findings_add_commands(&alone)) == 0)
        finding->alternatives[finding->alternative_count++] = (struct alternative){
            .code = worded.code,
            .advice = {worded.message, arena_text(arena_current(), alone.items[0].fix)},
            .saving_s = worded.saving_s,
        };

    findings_free(&alone);
    return result;
}

static int add_finding(const struct candidates *all, const struct candidate *taken,
                       struct findings *findings)
{
    ARENA_SCOPE;
    struct finding finding = finding_of(taken);
    const struct subject *subject = &taken->choice->subject;

    for (const struct candidate *other = all->items; other < all->items + all->count; other++)
        if (other->replaced_by == taken && add_alternative(&finding, other))
            return -1;
    return findings_add(findings, &finding, &subject->dataset, &subject->program);
}

/* Ties keep the order of the table. */
static int by_saving(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;

    if (a->choice->saving_s != b->choice->saving_s)
        return a->choice->saving_s > b->choice->saving_s ? -1 : 1;
    return a < b ? -1 : 1;
}

int diagnose(const struct evidence *evidence, struct findings *findings,
             struct diagnosis *diagnosis)
{
    struct candidates all;
    if (choose_cures(evidence, &all))
        return -1;

    size_t count = 0, proposals = 0;
    const struct candidate **taken = arena_new(arena_current(), all.count, sizeof(void *));
    for (size_t i = 0; taken && i < all.count; i++)
        if (all.items[i].is_taken) {
            taken[count++] = &all.items[i];
            proposals += all.items[i].choice->count;
        }

    *diagnosis =
        (struct diagnosis){.carried_out = arena_new(arena_current(), proposals, sizeof(void *))};
    if (!taken || !diagnosis->carried_out)
        return -1;
    qsort(taken, count, sizeof(void *), by_saving);

    for (size_t i = 0; i < count; i++) {
        const struct choice *choice = taken[i]->choice;
        if (add_finding(&all, taken[i], findings))
            return -1;
        for (size_t j = 0; j < choice->count; j++)
            diagnosis->carried_out[diagnosis->carried_out_count++] = choice->proposals[j];
    }
    if (evidence->is_modelled)
        return 0;

    struct unexplained rest = unexplained_of(evidence, &all);
    if (unexplained_is_large(evidence, &rest) && add_unexplained(evidence, &rest, findings))
        return -1;

    diagnosis->verdict = verdict_of(evidence, findings, &rest);
    return error_status() ? -1 : add_compressible(evidence, findings);
}

int diagnose_model(const struct dataset *dataset, const struct program *program,
                   const struct what_if *what_if, struct findings *findings)
{
    ARENA_SCOPE;
    const struct prediction *present = &what_if->tuning.present;
    findings->modelled_s += present->seconds;

    /* Its users can change neither how it is stored nor how it is used. */
    if (is_pytables_index(dataset->file, dataset->name))
        return 0;

    struct bucket bucket = {
        .site = NO_INDEX,
        .dataset = 0,
        .file = 1,
        .operation = program->writes ? OPERATION_WRITE : OPERATION_READ,
        .seconds = {[COST_IO] = present->io_seconds,
                    [COST_LIBRARY] = present->seconds - present->io_seconds},
        .processes = 1,
    };
    struct subject subjects[] = {
        {.kind = SUBJECT_DATASETS,
         .dataset = *dataset,
         .program = *program,
         .files = 1,
         .data.what_if = what_if},
        {.kind = SUBJECT_REST, .files = 1},
    };
    struct evidence evidence = {
        .elapsed_s = present->seconds,
        .is_modelled = true,
        .buckets = &bucket,
        .bucket_count = 1,
        .subjects = subjects,
        .subject_count = COUNT_OF(subjects),
    };

    struct diagnosis diagnosis;
    evidence_link(&evidence);
    return diagnose(&evidence, findings, &diagnosis);
}
