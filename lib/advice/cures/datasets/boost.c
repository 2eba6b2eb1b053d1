/* Running the program under h5boost. The estimate errs on the low side: the counts do not tell
 * which chunks were read again, only that some must have been. */
#include "advice/cures/cures.h"

#include "access/boost_limits.h"
#include "codec/coder.h"

#include <math.h>

#define MOST_IRREGULAR_SHARE 0.1 /* of a dataset's selections */
#define CORE_EFFICIENCY 0.8      /* of each core after the first */
#define CHUNKS_TO_GET_AHEAD 4    /* that it takes, read in order, to keep a core busy */

static bool would_be_served(const struct subject *subject)
{
    const struct dataset *dataset = &subject->dataset;
    const struct layout *layout = &dataset->layout;
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;
    if (subject->kind != SUBJECT_DATASETS || !layout->filtered || usage->reads == 0 ||
        usage->io.read_calls == 0 || usage->writes > 0 || usage->is_beyond_boost ||
        usage->direct_chunks)
        return false;

    /* The counts show only how many chunks a read fetches on average. */
    bool reads_single_tiny_chunks = layout_chunk_bytes(layout) < LEAST_GAINING_CHUNK_BYTES &&
                                    usage->io.read_calls / usage->reads <= 1;
    bool saves_decoding =
        boost_saves_decoding(filters_stock_speed(&dataset->filters), layout_chunk_bytes(layout),
                             ceil_div(usage->io.read_calls, usage->reads),
                             (double)usage->io.read_bytes / (double)usage->io.read_calls /
                                 (double)layout_chunk_bytes(layout));
    bool selects_boxes = data->irregular_share <= MOST_IRREGULAR_SHARE && !data->slow.costly_calls;

    return coder_handles(&dataset->filters) && !datatype_holds_addresses(&dataset->type) &&
           layout_bytes(layout) >= LEAST_BOOSTED_BYTES && data->slow.converted_bytes == 0 &&
           boost_has_room_for_chunk(layout, subject->run->boost_memory_bytes) && selects_boxes &&
           !reads_single_tiny_chunks && saves_decoding;
}

/* Each process decodes a chunk once, if they all fit. */
static double fewest_decodes(const struct subject *subject)
{
    const struct usage *usage = &subject->data.usage;

    return fmin((double)usage->io.read_calls,
                (double)layout_chunks(&subject->dataset.layout) * (double)usage->processes);
}

/* What one process would keep at most, and how much of that HDF5's own caches hold. */
struct kept_chunks {
    double bytes, cached_bytes;
};

static struct kept_chunks kept_chunks_of(const struct evidence *run)
{
    struct kept_chunks kept = {0};

    for (const struct subject *subject = run->subjects;
         subject < run->subjects + run->subject_count; subject++) {
        const struct usage *usage = &subject->data.usage;
        if (!would_be_served(subject))
            continue;

        double members = (double)subject_members(subject);
        double bytes = fewest_decodes(subject) / (double)max_u64(1, usage->processes) *
                       (double)layout_chunk_bytes(&subject->dataset.layout);
        kept.bytes += members * bytes;
        if (usage->sessions <= usage->processes)
            kept.cached_bytes += members * fmin(bytes, (double)subject->program.cache.bytes);
    }
    return kept;
}

static double speed_on_cores(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    double fetches = (double)data->usage.io.read_calls;
    double cores = subject->run->cores / subject_sum(subject, ON(READ)).processes;
    double at_once = data->in_stored_order && data->has_trusted_stamps
                         ? fetches / (double)data->usage.processes / CHUNKS_TO_GET_AHEAD
                         : fetches / (double)data->usage.reads;

    return 1 + CORE_EFFICIENCY * fmax(0, fmin(cores, at_once) - 1);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    if (!subject->run->command || !would_be_served(subject))
        return;

    struct kept_chunks kept = kept_chunks_of(subject->run);
    double memory_bytes = (double)subject->run->boost_memory_bytes;
    if (kept.bytes > memory_bytes && kept.cached_bytes > memory_bytes / 2)
        return; /* it leaves them to those caches */

    /* Beyond its allowance, it keeps chunks only from their second decoding on. */
    double decodes = fewest_decodes(subject) * (kept.bytes > (double)LEAST_TRIAL_BYTES ? 2 : 1);
    double decoded_share =
        kept.bytes <= memory_bytes ? fmin(1, decodes / (double)usage->io.read_calls) : 1;

    /* For the other filters, it has the same library as HDF5. */
    double ratio = filters_find(&subject->dataset.filters, FILTER_GZIP)
                       ? usual_costs.boosted_byte / usual_costs.unfiltered_byte
                       : 1;

    /* After a reopen, or with no such stamps, a chunk is fetched and hashed again. */
    bool fetches_again = usage->sessions > usage->processes || !subject->data.has_trusted_stamps;
    double fetched_share = fetches_again ? 1 : decoded_share;

    claim_shares(proposal, subject, ON(READ), IN(FILTERS),
                 decoded_share * ratio / speed_on_cores(subject));
    claim_shares(proposal, subject, ON(READ), IN(IO), fetched_share);
    proposal->added_s = usual_costs.hashed_byte * (double)usage->io.read_bytes * fetched_share /
                        subject_sum(subject, ON(READ)).processes;
}

static void word(struct choice *choice, struct finding *finding)
{
    finding->message = text_format(
        "Decoding takes %s, and HDF5 does it on one core. h5boost does it on all cores, and gzip "
        "with a quicker library. It needs no change to the program or the file.",
        label_seconds(choice->claimed_s[COST_FILTERS]).text);
    finding->action = "Running it under h5boost";
    finding->fix = text_format("h5boost -- %s", choice->subject.run->command);
}

const struct cure cure_boost = {
    .code = "filter-bound",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_RUN,
    .is_last_resort = true,
    .propose = propose,
    .word = word,
};
