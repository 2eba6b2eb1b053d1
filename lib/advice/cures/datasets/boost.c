/* Running the program under h5boost. The estimate errs on the low side: the counts do not tell
 * which chunks were read again, only that some must have been; nor whether the program computes
 * between its writes. */
#include "advice/cures/cures.h"

#include "access/boost_rules.h"

#include <math.h>

#define CORE_EFFICIENCY 0.8   /* of each core after the first */
#define CHUNKS_TO_GET_AHEAD 4 /* that it takes, read in order, to keep a core busy */
#define KEPT_OF_POINTS 0.5    /* of HDF5's time: it still has to list them, and to hand them out */

#define ENCODING_RATIO 0.5 /* of zlib's time, where there was no trial */
#define COPIES_PER_WRITE 4 /* that compressing ahead adds, of each byte */
#define PASSES_TO_NOTICE 2 /* over chunks that thrash, before it enlarges the cache */

/* ---- Reads. */

/* The one that has the chunks. */
static const struct dataset *stored_dataset(const struct subject *subject)
{
    return subject->data.source ? subject->data.source : &subject->dataset;
}

/* Each process decodes a chunk once, if they all fit; and no more often than with the best cache.
 */
static double fewest_decodes(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    const struct what_if *what_if = data->what_if;
    double share = what_if && what_if->cache_helps
                       ? what_if->tuning.cached.calls / what_if->tuning.present.calls
                       : 1;
    double chunks = (double)layout_chunks(&stored_dataset(subject)->layout) *
                    (double)(data->source ? max_u64(1, data->sources.members) : 1);

    return fmin(fmin(1, share) * (double)data->usage.io.read_calls,
                chunks * (double)data->usage.processes);
}

/* The counts show only how many chunks a read fetches on average. */
static bool would_pay(const struct subject *subject)
{
    const struct dataset *dataset = stored_dataset(subject);
    const struct usage *usage = &subject->data.usage;
    uint64_t chunk_bytes = layout_chunk_bytes(&dataset->layout);
    uint64_t chunks = ceil_div(usage->io.read_calls, usage->reads);
    double share =
        (double)usage->io.read_bytes / (double)usage->io.read_calls / (double)chunk_bytes;

    if (boost_saves_selecting(subject->data.slow.costly_elements / usage->reads,
                              chunks * chunk_bytes))
        return true;
    if (chunk_bytes < LEAST_GAINING_CHUNK_BYTES && usage->io.read_calls / usage->reads <= 1)
        return false;
    return boost_saves_decoding(filters_stock_speed(&dataset->filters), chunk_bytes, chunks,
                                share) ||
           ((double)usage->io.read_calls > 2 * fewest_decodes(subject) &&
            boost_saves_returning(chunk_bytes, share));
}

static bool would_be_served(const struct subject *subject)
{
    const struct dataset *dataset = stored_dataset(subject);
    const struct dataset_facts *data = &subject->data;
    const struct usage *usage = &data->usage;
    if (subject->kind != SUBJECT_DATASETS || !dataset->layout.filtered || usage->reads == 0 ||
        usage->io.read_calls == 0 || usage->writes > 0 || usage->is_beyond_boost ||
        usage->direct_chunks || (data->source && !boost_takes_source(&dataset->layout)))
        return false;

    /* Whether a record's fields all convert cannot be told from here. */
    bool converts =
        data->slow.converted_bytes == 0 ||
        (datatype_is_number(&dataset->type) && datatype_is_number(&data->slow.memory_type));
    return converts && would_pay(subject) &&
           boost_dataset_obstacle(dataset, LEAST_BOOSTED_BYTES, subject->run->boost_memory_bytes) ==
               OBSTACLE_NONE;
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
                       (double)layout_chunk_bytes(&stored_dataset(subject)->layout);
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

/* Of HDF5's time for one chunk. With no trial, only gzip is taken to be quicker. */
static double decoding_ratio(const struct subject *subject)
{
    if (subject->data.trial.boosted_ratio > 0)
        return subject->data.trial.boosted_ratio;
    return filters_find(&stored_dataset(subject)->filters, FILTER_GZIP)
               ? usual_costs.boosted_byte / usual_costs.unfiltered_byte
               : 1;
}

/* Outside the machine's byte order, HDF5 still converts real numbers to other types itself. */
static bool converts_on_all_cores(const struct subject *subject)
{
    const struct datatype *from = &stored_dataset(subject)->type,
                          *to = &subject->data.slow.memory_type;

    if (from->type_class == TYPE_INTEGER)
        return to->type_class == TYPE_INTEGER || to->bytes > from->bytes;
    return to->type_class == TYPE_FLOAT &&
           (to->bytes == from->bytes || subject->data.slow.soft_converted_bytes == 0);
}

/* Of what HDF5 does for a plain read besides its filters. The copy into the buffer is shared out,
 * and a chunk needs no more than its visit. */
static double plain_share(const struct bucket *bucket, double speed)
{
    double calls_s = (double)bucket->count * usual_costs.dataset;
    double copy_s = (double)bucket->requested_bytes * usual_costs.copied_byte;
    double chunks = (double)bucket->io.read_calls;

    return (calls_s + copy_s / speed + chunks * usual_costs.visit) /
           (calls_s + copy_s + chunks * usual_costs.chunk);
}

/* What HDF5 does element by element becomes a copy. */
static void claim_library(const struct subject *subject, struct proposal *proposal, double speed)
{
    bool has_points = subject->data.slow.costly_form.kind != FORM_BY_AXES;

    EACH_BUCKET (bucket, subject, ON(READ)) {
        if (bucket->count == 0 ||
            (bucket->paths & PATH_CONVERTS && !converts_on_all_cores(subject)))
            continue;

        if (!bucket->paths)
            claim_share(proposal, bucket, IN(LIBRARY), plain_share(bucket, speed));
        else if (bucket->paths & PATH_BY_ELEMENT && has_points)
            claim_share(proposal, bucket, IN(LIBRARY), KEPT_OF_POINTS);
        else
            claim_down_to(proposal, bucket, COST_LIBRARY,
                          (double)bucket->requested_bytes * usual_costs.cast_byte +
                              (double)(bucket->count + bucket->io.read_calls) * usual_costs.chunk);
    }
}

static void propose_for_reads(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    if (!would_be_served(subject))
        return;

    struct kept_chunks kept = kept_chunks_of(subject->run);
    double memory_bytes = (double)subject->run->boost_memory_bytes;
    if (kept.bytes > memory_bytes && kept.cached_bytes > memory_bytes / 2)
        return; /* it leaves them to those caches */

    /* Beyond its allowance, it keeps chunks only from their second decoding on. */
    double decodes = fewest_decodes(subject) * (kept.bytes > (double)LEAST_TRIAL_BYTES ? 2 : 1);
    double decoded_share =
        kept.bytes <= memory_bytes ? fmin(1, decodes / (double)usage->io.read_calls) : 1;

    /* With no such stamps, a chunk is fetched and hashed for each read. */
    double fetched_share = subject->data.has_trusted_stamps ? decoded_share : 1;

    claim_shares(proposal, subject, ON(READ), IN(FILTERS),
                 decoded_share * decoding_ratio(subject) / speed_on_cores(subject));
    claim_shares(proposal, subject, ON(READ), IN(IO), fetched_share);
    claim_library(subject, proposal, speed_on_cores(subject));
    proposal->added_s = usual_costs.hashed_byte * (double)usage->io.read_bytes * fetched_share /
                        subject_sum(subject, ON(READ)).processes;
}

/* ---- Writes. */

/* Of the chunks that HDF5 stores now. A cache lasts only while its dataset is open. */
static double stored_share(const struct subject *subject)
{
    const struct what_if *what_if = subject->data.what_if;
    const struct usage *usage = &subject->data.usage;
    if (!what_if || !what_if->cache_helps || !boost_may_change_cache(&subject->dataset) ||
        usage_reopens(usage) || subject->program.cache.bytes == 0 ||
        capped_product(what_if->tuning.cached.setup.cache.bytes, subject_members(subject)) >
            boost_bytes_for_hdf5(subject->run->boost_memory_bytes))
        return 1;

    double noticing = PASSES_TO_NOTICE * (double)usage->sessions / (double)usage->writes;
    return fmin(1, what_if->tuning.cached.calls / what_if->tuning.present.calls + noticing);
}

/* A flush or a close has to wait for all that is being compressed. */
static double compressing_share(const struct subject *subject, double stored)
{
    const struct dataset_facts *data = &subject->data;
    struct filters ahead = boost_filters_ahead(&subject->dataset);
    if (ahead.count == 0 || data->trial.is_left_to_stock)
        return 1;

    double ratio = data->trial.boosted_write_ratio;
    if (ratio == 0)
        ratio = ahead.items[ahead.count - 1].id == FILTER_GZIP ? ENCODING_RATIO : 1;

    double cores = subject->run->cores / subject_sum(subject, ON(WRITE)).processes;
    double at_once = stored * (double)data->usage.io.write_calls /
                     (double)max_u64(1, data->usage.sessions + data->usage.flushes);
    return fmin(1, ratio / (1 + CORE_EFFICIENCY * fmax(0, fmin(cores, at_once) - 1)));
}

static bool would_be_reshaped(const struct subject *subject, const struct bucket *bucket)
{
    return bucket->paths == PATH_BY_ELEMENT && boost_may_change_cache(&subject->dataset) &&
           subject->dataset.layout.shape.rank > 1 &&
           subject->data.slow.costly_form.kind == FORM_BY_AXES &&
           bucket->requested_bytes / subject->dataset.layout.element_bytes >=
               LEAST_RESHAPED_ELEMENTS * bucket->count;
}

static void propose_for_writes(const struct subject *subject, struct proposal *proposal)
{
    const struct usage *usage = &subject->data.usage;
    if (subject->dataset.storage != STORAGE_CHUNKED || usage->is_beyond_boost ||
        usage->direct_chunks || subject->run->writes_for_live_readers)
        return;

    double stored = stored_share(subject), compressing = compressing_share(subject, stored);
    if (stored < 1)
        claim_shares(proposal, subject, ON_ALL & ~ON(READ), IN(IO), stored);
    if (stored * compressing < 1)
        claim_shares(proposal, subject, ON_ALL & ~ON(READ), IN(FILTERS), stored * compressing);
    if (compressing < 1)
        proposal->added_s = COPIES_PER_WRITE * usual_costs.copied_byte *
                            (double)usage->requested_written_bytes / subject->run->cores;

    EACH_BUCKET (bucket, subject, ON(WRITE))
        if (would_be_reshaped(subject, bucket))
            claim_down_to(proposal, bucket, COST_LIBRARY,
                          (double)bucket->requested_bytes * usual_costs.cast_byte +
                              (double)(bucket->count + bucket->io.write_calls) * usual_costs.chunk);
}

/* ---- The offer. */

static void propose(const struct subject *subject, struct proposal *proposal)
{
    if (subject->run->command && subject->data.usage.writes > 0)
        propose_for_writes(subject, proposal);
    else if (subject->run->command)
        propose_for_reads(subject, proposal);
}

static const char *what_it_does(const struct choice *choice)
{
    const double *claimed_s = choice->claimed_s;
    double other_s = claimed_s[COST_IO] + claimed_s[COST_LIBRARY];
    bool writes = choice->proposals[0]->subject->data.usage.writes > 0;

    if (writes && other_s > claimed_s[COST_FILTERS])
        return text_format(
            "HDF5 takes %s over writes that h5boost gives a larger cache or a quicker "
            "selection.",
            label_seconds(other_s + claimed_s[COST_FILTERS]).text);
    return text_format(
        "%s takes %s, and HDF5 does it on one core. h5boost does it on all cores, and "
        "gzip with a quicker library.",
        writes ? "Compressing" : "Decoding", label_seconds(claimed_s[COST_FILTERS]).text);
}

static void word(struct choice *choice, struct finding *finding)
{
    finding->message = text_format("%s It needs no change to the program or the file's format.",
                                   what_it_does(choice));
    finding->action = "Running it under h5boost";
    finding->fix = text_format("h5boost -- %s", choice->subject.run->command);
}

const struct cure cure_boost = {
    .code = "filter-bound",
    .subjects = SUBJECT_DATASETS,
    .joining = JOIN_RUN,
    .is_last_resort = true,
    .needs_no_code = true,
    .propose = propose,
    .word = word,
};
