#include "boost_offer.h"

#include "access/boost_limits.h"
#include "access/summary.h"
#include "advice/rules.h"
#include "advice/savings.h"
#include "base/resource_limits.h"
#include "codec/coder.h"

#include <math.h>
#include <string.h>
#include <sys/vfs.h>

#define MOST_IRREGULAR_SHARE 0.1 /* of a dataset's selections */

static bool selects_boxes(const struct profiled_dataset *profiled,
                          const struct selection_counts *selections)
{
    double irregular = 0;

    for (size_t i = 0; i < selections->count; i++)
        if (selections->items[i].irregular)
            irregular += selection_counts_share(selections, i, profiled->usage.reads);
    return irregular <= MOST_IRREGULAR_SHARE && profiled->slow_usage.costly_calls == 0;
}

static bool is_only_read_plainly(const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    return profiled->chunked && profiled->conditions.inspected && usage->time.filters_ns > 0 &&
           usage->reads > 0 && usage->writes == 0 && !usage->is_beyond_boost &&
           !usage->direct_chunks && profiled->slow_usage.converted_bytes == 0;
}

/* The counts show only how many chunks a read fetches on average. */
static bool reads_single_tiny_chunks(const struct layout *layout, const struct usage *usage)
{
    return layout_chunk_bytes(layout) < LEAST_GAINING_CHUNK_BYTES &&
           usage->io.read_calls / usage->reads <= 1;
}

static bool would_be_served(const struct profiled_dataset *profiled,
                            const struct dataset_details *details, uint64_t memory_bytes)
{
    const struct dataset *dataset = &details->dataset;

    return coder_handles(&dataset->filters) && !datatype_holds_addresses(&dataset->type) &&
           layout_bytes(&dataset->layout) >= LEAST_BOOSTED_BYTES &&
           boost_has_room_for_chunk(&dataset->layout, memory_bytes) &&
           !reads_single_tiny_chunks(&dataset->layout, &profiled->usage) &&
           selects_boxes(profiled, &details->selections);
}

/* A group's other datasets are taken to be read as its leader is. */
static int find_ordered_groups(const struct judge *judge, const bool *is_helped, bool *is_in_order)
{
    for (size_t i = 0; i < judge->groups->count; i++) {
        size_t leader = judge->groups->items[i].leader;
        struct recording *recording = is_helped[leader] ? trace_find(&judge->trace, leader) : NULL;
        if (!recording || recording->source.length <= 2)
            continue;

        struct pattern typical;
        int count = source_patterns(&recording->source, &recording->dataset.layout.shape,
                                    judge->seed, &typical, 1);
        if (count < 0)
            return -1;
        is_in_order[i] = count > 0 && typical.order == ORDER_ROWMAJ;
    }
    return 0;
}

/* Also adds up what one process would keep. */
static int find_helped(const struct judge *judge, bool *is_helped, struct boost_setting *setting)
{
    for (size_t i = 0; i < judge->profile->dataset_count; i++) {
        ARENA_SCOPE;
        const struct profiled_dataset *profiled = &judge->profile->datasets[i];
        struct dataset_details details;
        if (!is_only_read_plainly(profiled))
            continue;
        if (profiled_dataset_details(profiled, &details))
            return -1;

        is_helped[i] = would_be_served(profiled, &details, setting->memory_bytes);
        double bytes =
            is_helped[i] ? boost_kept_bytes(&details.dataset.layout, &profiled->usage) : 0;
        setting->wanted_bytes += bytes;
        if (profiled->usage.sessions <= profiled->usage.processes)
            setting->cached_bytes += fmin(bytes, (double)profiled->conditions.cache.bytes);
    }
    return 0;
}

static bool has_trusted_stamps(const struct dataset *dataset)
{
    struct statfs system;

    return dataset->path && statfs(dataset->path, &system) == 0 &&
           boost_trusts_stamps((uint32_t)system.f_type);
}

/* Sets `leader` to the dataset that gains most. */
static int sum_gains(const struct judge *judge, struct boost_offer *offer,
                     const struct boost_setting *setting, size_t *leader)
{
    bool *is_in_order = arena_new(arena_current(), judge->groups->count, sizeof *is_in_order);
    if (!is_in_order || find_ordered_groups(judge, offer->is_helped, is_in_order))
        return -1;

    double most_ns = 0;
    for (size_t i = 0; i < judge->profile->dataset_count; i++) {
        ARENA_SCOPE;
        const struct profiled_dataset *profiled = &judge->profile->datasets[i];
        struct dataset_details details;
        if (!offer->is_helped[i])
            continue;
        if (profiled_dataset_details(profiled, &details))
            return -1;

        double ns =
            boost_saved_ns(&details.dataset, &profiled->usage, setting,
                           is_in_order[profiled->group], has_trusted_stamps(&details.dataset));
        offer->gain.saving_s += ns / NS_PER_S * judge->run->hdf5_scale;
        offer->gain.filters_s +=
            (double)profiled->usage.time.filters_ns / NS_PER_S * judge->run->hdf5_scale;
        if (ns > most_ns) {
            most_ns = ns;
            *leader = i;
        }
    }
    return 0;
}

static bool is_cured_by(const struct judge *judge, const struct boost_offer *offer,
                        const struct finding *finding)
{
    if (!boost_can_cure(finding->code) || !finding->file)
        return false;

    for (size_t i = 0; i < judge->profile->dataset_count; i++) {
        const struct profiled_dataset *profiled = &judge->profile->datasets[i];
        if (offer->is_helped[i] && strcmp(finding->file, profiled->file.name) == 0 &&
            (!finding->dataset || strcmp(finding->dataset, profiled_dataset_name(profiled)) == 0))
            return true;
    }
    return false;
}

/* Those that would be folded away as minor do not count. */
static bool has_fix_to_join(const struct judge *judge, const struct boost_offer *offer)
{
    double least_s = LEAST_SAVED_SHARE * judge->run->elapsed_s;
    double saving_s = 0;

    for (size_t i = 0; i < judge->findings->count && saving_s < least_s; i++)
        if (is_cured_by(judge, offer, &judge->findings->items[i]))
            saving_s += fmax(0, judge->findings->items[i].saving_s);
    return saving_s >= least_s;
}

static int add_own_finding(struct judge *judge, const struct boost_offer *offer, size_t leader)
{
    const struct profiled_dataset *profiled = &judge->profile->datasets[leader];
    const struct dataset_group *group = &judge->groups->items[profiled->group];
    struct dataset_details details;
    if (profiled_dataset_details(profiled, &details))
        return -1;

    struct evidence evidence = judge_evidence(judge, profiled, &details.dataset);
    evidence.alike = (struct alike){.label = group->label, .members = group->members};
    evidence.boost = &offer->gain;
    return findings_judge(judge->findings, &evidence);
}

int boost_offer_make(struct judge *judge, struct boost_offer *offer)
{
    *offer = (struct boost_offer){
        .gain.command = text_shell_words(judge->command),
        .is_helped =
            arena_new(arena_current(), judge->profile->dataset_count, sizeof *offer->is_helped),
    };

    uint64_t free_bytes;
    if (!offer->is_helped || system_free_memory(&free_bytes))
        return -1;

    /* The scale is 1 over the number of processes that worked at once. */
    struct boost_setting setting = {
        .cores = fmax(1, system_cores() * judge->run->program_scale),
        .memory_bytes = boost_default_memory(free_bytes),
    };
    size_t leader = 0;
    if (find_helped(judge, offer->is_helped, &setting) ||
        sum_gains(judge, offer, &setting, &leader))
        return -1;
    if (!is_worth_saving(&(struct evidence){.run = judge->run}, offer->gain.saving_s))
        return 0;

    offer->joins_a_fix = has_fix_to_join(judge, offer);
    return offer->joins_a_fix ? 0 : add_own_finding(judge, offer, leader);
}

int boost_offer_add_to_fix(struct judge *judge, const struct boost_offer *offer)
{
    struct findings *findings = judge->findings;

    for (size_t i = 0; offer->joins_a_fix && i < findings->count; i++)
        if (is_cured_by(judge, offer, &findings->items[i]))
            return findings_offer_boost(findings, i, &offer->gain);
    return 0;
}
