/* Chunks that suit the windows, where no cache makes up for the present layout. */
#include "advice/cures/cures.h"

#include <string.h>

static bool uses_little_of_each_chunk(const struct what_if *what_if)
{
    const struct prediction *best = best_with_present_chunks(what_if);

    return best->moved_bytes >= 2 * best->requested_bytes;
}

/* No cache within the memory holds one. */
static bool chunk_is_too_large(const struct what_if *what_if)
{
    return layout_chunk_bytes(&what_if->tuning.present.setup.layout) > what_if->memory_bytes &&
           !what_if->needs_whole_dataset;
}

/* Each worker of a pool has a cache of its own, and fetches for itself a chunk that they share. */
static bool is_split_by_tasks(const struct subject *subject)
{
    bool has_workers =
        subject->data.usage.processes > subject_members(subject) && !subject->program.parallel;

    return selections_cut_chunks(subject) &&
           2 * subject->data.distinct_bytes >= subject->data.bytes &&
           (subject->program.site.under_dask || (has_workers && subject->data.in_order));
}

/* Their creator needs no copy of the file, so it is enough that they spare what a cache leaves: the
 * copying of many small pieces. */
static bool help_their_creator(const struct subject *subject)
{
    const struct what_if *what_if = subject->data.what_if;
    const struct prediction *rechunked = &what_if->tuning.rechunked;

    return subject->program.creates && subject->program.writes && what_if->cache_helps &&
           rechunked->seconds > 0 &&
           best_with_present_chunks(what_if)->seconds >= LEAST_GAIN * rechunked->seconds;
}

static void propose_chunks(const struct subject *subject, struct proposal *proposal)
{
    const struct what_if *what_if = subject->data.what_if;
    if (!what_if || !(what_if->shape_helps || help_their_creator(subject)))
        return;

    /* Each request is a flush's, and the chunks may suit the data that is still to come. */
    if (what_if->tuning.present.calls < LEAST_GAIN * (double)what_if->flushes)
        return;

    /* pandas and anndata let nobody choose them, and under dask they have to follow the blocks. */
    const struct call_site *site = &subject->program.site;
    if (subject->program.creates &&
        (site->interface == INTERFACE_PANDAS || site->interface == INTERFACE_ANNDATA ||
         (site->under_dask && selections_cut_chunks(subject))))
        return;

    const struct prediction *cured = &what_if->tuning.rechunked;
    const struct layout *layout = &what_if->tuning.present.setup.layout;
    if (is_split_by_tasks(subject))
        proposal->code = "split-chunks";
    else if (chunk_is_too_large(what_if))
        proposal->code = layout->filtered ? "chunk-exceeds-cache" : "cache-bypassed";
    else if (what_if->shape_helps && !uses_little_of_each_chunk(what_if) &&
             layout_chunk_bytes(layout) < layout_chunk_bytes(&cured->setup.layout))
        proposal->code = "tiny-chunks";

    proposal->plan = plan_rechunk(cured);
    if (subject->program.profiled && cache_equal(&cured->setup.cache, &subject->program.cache))
        proposal->plan.sets_cache = false;
    claim_by_model(proposal, cured);
}

static const char *why_chunks_are_slow(const struct what_if *what_if, const char *code)
{
    const struct layout *layout = &what_if->tuning.present.setup.layout;
    struct label chunk_size = label_bytes((double)layout_chunk_bytes(layout));
    struct label memory = label_bytes((double)what_if->memory_bytes);

    if (strcmp(code, "split-chunks") == 0)
        return text_format("The tasks cut across the %s chunks, and each fetches for itself those "
                           "that it shares with others.",
                           label_shape(&layout->chunk, "x").text);
    if (chunk_is_too_large(what_if))
        return text_format("A chunk (%s) is larger than any cache within %s, so each access goes "
                           "to the file for it again.",
                           chunk_size.text, memory.text);
    if (strcmp(code, "tiny-chunks") == 0)
        return text_format("Each chunk holds only %s, and costs a look-up and a call.",
                           chunk_size.text);
    if (what_if->needs_whole_dataset)
        return text_format("The windows come in no order and each uses little of a %s chunk, so "
                           "only a cache of the whole dataset would help.",
                           label_shape(&layout->chunk, "x").text);
    return text_format("The windows cut across the %s chunks and use little of each, and no cache "
                       "within %s fully makes up for that.",
                       label_shape(&layout->chunk, "x").text, memory.text);
}

static const char *rechunking(const struct subject *subject, const struct plan *plan)
{
    return text_format("Storing %s in chunks of %s", subject_name(subject),
                       label_shape(&plan->chunk, "x").text);
}

static void word_chunks(struct choice *choice, struct finding *finding)
{
    const struct what_if *what_if = choice->subject.data.what_if;
    const char *cure = text_format("chunks of %s", label_shape(&finding->plan.chunk, "x").text);
    if (finding->plan.sets_cache)
        cure = text_format("%s and %s", cure, cache_phrase(&finding->plan.cache));

    finding->message = word_by_model(choice, why_chunks_are_slow(what_if, finding->code), cure,
                                     &what_if->tuning.rechunked);
    finding->action = rechunking(&choice->subject, &finding->plan);

    const struct harm *worst = what_if->tuning.harms.items;
    if (what_if->tuning.harms.count > 0)
        finding->message =
            text_format("%s With those chunks, %s would take %s times as long.", finding->message,
                        worst->name, label_factor(worst->after_s / worst->before_s).text);
}

const struct cure cure_rechunk = {
    .code = "shape-mismatch",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_chunks,
    .word = word_chunks,
};

static double moved_bytes_each(const struct subject *subject)
{
    const struct file_io *io = &subject->data.usage.io;

    return (double)(io->read_bytes + io->written_bytes) / (double)subject_members(subject);
}

/* Whether the sieve buffer, which makes each small read or write a large one, has moved all of the
 * dataset several times. */
static bool is_moved_again(const struct subject *subject)
{
    return moved_bytes_each(subject) >= LEAST_GAIN * (double)layout_bytes(&subject->dataset.layout);
}

static void propose_for_contiguous(const struct subject *subject, struct proposal *proposal)
{
    const struct prediction *chunked = subject->data.if_chunked;
    if (!chunked)
        return;

    double requests = (double)file_io_calls(&subject->data.usage.io);
    struct counted_work now = counted_traffic(
        subject->run, requests / (double)subject_members(subject), moved_bytes_each(subject));
    struct counted_work cured = counted_traffic(subject->run, chunked->calls, chunked->moved_bytes);
    if (now.seconds < LEAST_RECHUNKING_GAIN * cured.seconds)
        return;

    proposal->plan.chunk = chunked->setup.layout.chunk;
    claim_shares(proposal, subject, ON_ALL, IN(IO), cured.seconds / now.seconds);
    if (is_moved_again(subject)) {
        proposal->now = now;
        proposal->cured = cured;
    }
}

static void word_for_contiguous(struct choice *choice, struct finding *finding)
{
    static const struct wordings whole_rows = {
        .fix = FIX_whole_rows,
        .in[INTERFACE_H5PY] = "rows = d[start:stop]  # h5py: or read as many whole rows as fit in "
                              "memory; select there",
        .otherwise = "Or read as many whole rows as fit in memory, and select there.",
    };

    const struct subject *subject = &choice->subject;
    const struct usage *usage = &subject->data.usage;
    double members = (double)subject_members(subject);

    finding->message = text_format(
        "It is contiguous, and %s: HDF5 moved %s for the %s asked for. Stored in chunks of %s, it "
        "would move %s.",
        subject->data.by_whole_rows ? "each scattered selection has a whole block around it read"
                                    : "the selections cut across its rows",
        label_bytes(members * moved_bytes_each(subject)).text,
        label_bytes((double)usage_requested_bytes(usage)).text,
        label_shape(&finding->plan.chunk, "x").text,
        label_bytes(members * subject->data.if_chunked->moved_bytes).text);
    finding->action = rechunking(subject, &finding->plan);
    if (usage->writes == 0 && is_moved_again(subject))
        finding->fix = fix_worded(&whole_rows, &subject->dataset, &subject->program);
}

const struct cure cure_chunk_contiguous_data = {
    .code = "shape-mismatch",
    .subjects = SUBJECT_DATASETS,
    .propose = propose_for_contiguous,
    .word = word_for_contiguous,
};
