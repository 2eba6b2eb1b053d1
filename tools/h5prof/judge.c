#include "judge.h"

#include <string.h>

struct evidence judge_evidence(const struct judge *judge, const struct profiled_dataset *profiled,
                               const struct dataset *dataset)
{
    struct program program = {
        .site = call_sites_winner(&judge->profile->sites, profiled->site),
        .has_several_files = judge->groups->names.items[profiled->group].files_differ,
        .writes = profiled->usage.writes > 0,
        .reads = profiled->usage.reads > 0,
        .creates =
            profiled->conditions.fresh || (!profiled->chunked && profiled->conditions.created),
        .profiled = true,
        .parallel = profiled->conditions.by_system_calls,
        .moves_chunks = profiled->usage.direct_chunks,
        .updates_index = profiled->index_usage != NULL,
        .reopens_file = usage_reopens_file(&profiled->usage),
        .cache = profiled->conditions.cache,
        .largest_cache = judge->largest_cache,
    };
    return (struct evidence){
        .dataset = dataset,
        .program = program,
        .run = judge->run,
        .slow_usage = &profiled->slow_usage,
        .written_elements = UNKNOWN,
    };
}

int judge_plan_alike(struct judge *judge, const struct profiled_dataset *profiled,
                     const struct plan *plan, bool is_for_group)
{
    ARENA_SCOPE;
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    struct program program = judge_evidence(judge, profiled, &details.dataset).program;
    if (!fix_rewrites(plan, &details.dataset, &program))
        return 0;

    /* A name with the other marks of a glob would be misread. */
    const char *glob = name_group_pattern(&judge->groups->names, profiled->group).name;
    if (!is_for_group || strpbrk(glob, "[?\\"))
        glob = NULL;
    return rewrites_add(&judge->findings->rewrites, plan, &details.dataset, glob) == NO_REWRITE ? -1
                                                                                                : 0;
}

bool judge_time_matters(const struct judge *judge, uint64_t hdf5_ns, uint64_t program_ns)
{
    const struct run *run = judge->run;
    double ns = (double)hdf5_ns * run->hdf5_scale + (double)program_ns * run->program_scale;

    return ns / NS_PER_S >= LEAST_SAVED_SHARE * run->elapsed_s;
}

bool judge_blames_flushes(const struct judge *judge, const char *file)
{
    for (size_t i = 0; i < judge->findings->count; i++) {
        const struct finding *finding = &judge->findings->items[i];
        if (strcmp(finding->code, "flush-per-write") == 0 && strcmp(finding->file, file) == 0)
            return true;
    }
    return false;
}

bool judge_blames_loop_at(const struct judge *judge, const char *place)
{
    for (size_t i = 0; place && i < judge->findings->count; i++) {
        const struct finding *finding = &judge->findings->items[i];
        if (!finding->site || strcmp(finding->site, place) != 0)
            continue;

        if (strcmp(finding->code, "small-calls") == 0 ||
            strcmp(finding->code, "flush-per-write") == 0)
            return true;
    }
    return false;
}
