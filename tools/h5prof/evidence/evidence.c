#include "h5prof/evidence/internal.h"

#include "access/boost_rules.h"
#include "base/resource_limits.h"

#include <stdlib.h>
#include <string.h>

static uint64_t calls_of(const struct profile *profile, enum function function)
{
    return profile->functions[function].ns.count - profile->functions[function].failures;
}

static bool recreates_files(const struct profile *profile)
{
    uint64_t written_files = 0;
    for (size_t i = 0; i < profile->files.count; i++)
        written_files += profile->files.items[i].usage.written;

    return calls_of(profile, FUNCTION_H5Fcreate) + calls_of(profile, FUNCTION_H5Fcreate_async) >
           written_files;
}

static bool replaces_objects(const struct profile *profile)
{
    return calls_of(profile, FUNCTION_H5Ldelete) + calls_of(profile, FUNCTION_H5Gunlink) +
               calls_of(profile, FUNCTION_H5Lmove) + calls_of(profile, FUNCTION_H5Gmove) >=
           LEAST_REPEATS;
}

static bool writes_for_live_readers(const struct profile *profile)
{
    for (size_t i = 0; i < profile->files.count; i++)
        if (profile->files.items[i].usage.has_live_readers)
            return true;
    return calls_of(profile, FUNCTION_H5Fstart_swmr_write) > 0;
}

/* NULL unless one has most of the time. */
static const char *costliest_function(const struct profile *profile)
{
    uint64_t all_ns = 0, most_ns = 0;
    size_t most = 0;

    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        uint64_t ns = profile->functions[i].share_ns + profile->functions[i].untimed_ns;
        all_ns += ns;
        if (ns > most_ns) {
            most_ns = ns;
            most = i;
        }
    }
    return 2 * most_ns > all_ns ? function_names[most] : NULL;
}

static struct rank_shares shares_of(const struct rank_totals *ranks)
{
    struct rank_shares shares = {.count = ranks->count};

    for (size_t i = 0; i < ranks->count; i++) {
        shares.bytes += ranks->items[i].requested_bytes;
        if (ranks->items[i].requested_bytes > shares.busiest_bytes) {
            shares.busiest = i;
            shares.busiest_bytes = ranks->items[i].requested_bytes;
        }
    }
    return shares;
}

static int gather(struct gathering *gathering, struct messages *messages)
{
    const struct profile *profile = gathering->profile;
    uint64_t free_bytes;
    if (system_free_memory(&free_bytes))
        return -1;

    gathering->evidence = (struct evidence){
        .elapsed_s = gathering->run->elapsed_s,
        .storage = gathering->run->storage,
        .functions = function_names,
        .function_count = FUNCTION_COUNT,
        .function = costliest_function(profile),
        .command = text_shell_words(gathering->run->command),
        .writes_for_live_readers = writes_for_live_readers(profile),
        .recreates_files = recreates_files(profile),
        .replaces_objects = replaces_objects(profile),
        .sources = profile->sites.sources,
        .ranks = shares_of(&profile->ranks),
        .cores = system_cores(),
        .boost_memory_bytes = boost_default_memory(free_bytes),
    };
    if (subjects_make(gathering, messages) || buckets_add(gathering) ||
        dataset_facts_add(gathering) || file_trials_run(gathering) || space_trials_run(gathering))
        return -1;

    evidence_link(&gathering->evidence);
    return 0;
}

/* A command may give a glob where the plan is for every dataset with such a name, used or not. A
 * name with the other marks of a glob would be misread. */
static const char *glob_for(const struct gathering *gathering, const struct subject *subject)
{
    const char *glob = name_group_pattern(&gathering->run->groups->names, subject->group).name;
    bool is_for_all = subject->data.what_if && subject->data.what_if->needs_whole_dataset;

    return is_for_all && subject->alike.members > 1 && !strpbrk(glob, "[?\\") ? glob : NULL;
}

static int plan_datasets(const struct gathering *gathering, const struct proposal *proposal,
                         struct rewrites *rewrites)
{
    const struct subject *subject = proposal->subject;

    for (size_t i = 0; i < gathering->profile->dataset_count; i++) {
        ARENA_SCOPE;
        struct dataset_details details;
        if (&gathering->evidence.subjects[gathering->subject_of_dataset[i]] != subject)
            continue;
        if (profiled_dataset_details(&gathering->profile->datasets[i], &details))
            return -1;

        if (fix_rewrites(&proposal->plan, &details.dataset, &subject->program))
            (void)rewrites_add(rewrites, &proposal->plan, &details.dataset,
                               glob_for(gathering, subject));
    }
    return 0;
}

static void plan_files(const struct gathering *gathering, const struct proposal *proposal,
                       struct rewrites *rewrites)
{
    const struct file_totals *files = &gathering->profile->files;

    for (size_t i = 0; i < files->count; i++) {
        struct dataset whole = {.file = files->items[i].file.name,
                                .path = files->items[i].file.path};
        if (gathering->subject_of_file[i] == proposal->subject->files && has_local_file(&whole))
            (void)rewrites_add(rewrites, &proposal->plan, &whole, NULL);
    }
}

/* A finding names one dataset or file, and its rewrite is for all that it stands for. */
static int plan_members(const struct gathering *gathering, const struct diagnosis *diagnosis,
                        struct rewrites *rewrites)
{
    for (size_t i = 0; i < diagnosis->carried_out_count; i++) {
        const struct proposal *proposal = diagnosis->carried_out[i];
        const struct subject *subject = proposal->subject;
        if (!fix_rewrites(&proposal->plan, &subject->dataset, &subject->program))
            continue;

        if (subject->kind == SUBJECT_FILES)
            plan_files(gathering, proposal, rewrites);
        else if (plan_datasets(gathering, proposal, rewrites))
            return -1;
    }
    return error_status() ? -1 : 0;
}

int diagnose_run(const struct profiled_run *run, struct findings *findings, struct verdict *verdict,
                 struct messages *messages)
{
    *verdict =
        (struct verdict){.text = "No HDF5 call was seen, so what limits this run is not known."};
    if (run->profile->process_count == 0)
        return 0;

    struct arena *outer = arena_current();
    ARENA_SCOPE;
    struct gathering gathering = {.run = run, .profile = run->profile, .arena = arena_current()};
    struct diagnosis diagnosis;

    bool failed = gather(&gathering, messages) ||
                  diagnose(&gathering.evidence, findings, &diagnosis) ||
                  plan_members(&gathering, &diagnosis, &findings->rewrites) ||
                  findings_add_commands(findings);
    if (!failed)
        *verdict =
            (struct verdict){diagnosis.verdict.limit, arena_text(outer, diagnosis.verdict.text)};

    trace_close(&gathering.trace);
    free(gathering.evidence.subjects);
    free(gathering.leaders);
    return failed ? -1 : 0;
}
