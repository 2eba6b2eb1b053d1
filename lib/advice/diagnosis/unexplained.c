/* What the cures leave: time in HDF5 or a wrapper that is far beyond what its bytes cost. */
#include "advice/diagnosis/internal.h"

#include <math.h>

static const char *const operation_phrases[OPERATIONS] = {
    [OPERATION_READ] = "reads",
    [OPERATION_WRITE] = "writes",
    [OPERATION_RESIZE] = "resizes",
    [OPERATION_DATASET] = "opens and closes of datasets",
    [OPERATION_FLUSH] = "flushes",
    [OPERATION_FILE] = "opens and closes of files",
    [OPERATION_OBJECT] = "calls on groups and links",
    [OPERATION_ATTRIBUTE] = "calls on attributes",
    [OPERATION_SEARCH] = "look-ups",
    [OPERATION_OTHER] = "other calls",
};

/* A device or a filter may be of any speed, so they are judged by the share of their work that was
 * asked for. HDF5's own code and a wrapper's are judged by the table of costs. */
static void find_shares_beyond_bytes(const struct subject *subject, double shares[COST_KINDS])
{
    const struct costs *costs = &usual_costs;
    const struct layout *layout = &subject->dataset.layout;
    struct bucket sum = subject_sum(subject, ON_ALL);
    const struct file_io *io = &sum.io;

    double bytes = (double)sum.requested_bytes;
    double requests = (double)file_io_calls(io);
    double moved_bytes = (double)(io->read_bytes + io->written_bytes);
    double metadata_bytes = (double)(io->metadata_read_bytes + io->metadata_written_bytes);
    double decoded_bytes =
        layout->filtered ? requests * (double)layout_chunk_bytes(layout) : moved_bytes;

    const double needed[COST_KINDS] = {
        [COST_IO] = counted_traffic(subject->run, 0, fmin(bytes, moved_bytes)).seconds,
        [COST_FILTERS] = bytes,
        [COST_LIBRARY] = bytes * (costs->copied_byte + costs->held_byte) / sum.processes,
        [COST_WRAPPER] = bytes * (costs->wrapper_byte + costs->held_byte) / sum.processes,
    };
    const double done[COST_KINDS] = {
        [COST_IO] = counted_traffic(subject->run, requests + (double)io->metadata_calls,
                                    moved_bytes + metadata_bytes)
                        .seconds,
        [COST_FILTERS] = decoded_bytes,
        [COST_LIBRARY] = sum.seconds[COST_LIBRARY],
        [COST_WRAPPER] = sum.seconds[COST_WRAPPER],
    };

    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        shares[kind] = done[kind] > 0 ? fmax(0, 1 - MACHINE_SPREAD * needed[kind] / done[kind]) : 0;
}

struct unexplained unexplained_of(const struct evidence *evidence,
                                  const struct candidates *candidates)
{
    struct unexplained rest = {0};
    double shares[COST_KINDS] = {0}, most_s = 0;

    for (size_t i = 0; i < evidence->bucket_count; i++) {
        const struct bucket *bucket = &evidence->buckets[i];
        bool has_bytes = bucket->dataset != NO_INDEX;
        if (has_bytes && bucket == evidence->subjects[bucket->dataset].buckets)
            find_shares_beyond_bytes(&evidence->subjects[bucket->dataset], shares);

        double own_s = 0;
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
            double seconds = candidates->unclaimed_s[i][kind] * (has_bytes ? shares[kind] : 1);
            rest.by_kind[kind] += seconds;
            own_s += seconds;
        }

        rest.seconds += own_s;
        if (own_s > most_s) {
            most_s = own_s;
            rest.largest = bucket;
        }
    }
    return rest;
}

/* A library's first calls are slow, whatever they move, and the more so on a slow machine. */
bool unexplained_is_large(const struct evidence *evidence, const struct unexplained *rest)
{
    return rest->seconds >= fmax(MACHINE_SPREAD * NOISE_S, LARGE_SHARE * evidence->elapsed_s);
}

const char *wrapper_name(const struct evidence *evidence, const struct bucket *bucket)
{
    const char *name = bucket->site == NO_INDEX ? NULL : evidence->sites[bucket->site].wrapper;

    return name ? name : "the library around HDF5";
}

static const char *whose_time(const struct evidence *evidence, const struct bucket *bucket,
                              enum cost_kind kind)
{
    const struct file_io *io = &bucket->io;
    double requests = (double)(file_io_calls(io) + io->metadata_calls);
    double bytes = (double)(io->read_bytes + io->written_bytes + io->metadata_read_bytes +
                            io->metadata_written_bytes);
    const char *traffic = "";
    if (requests > 0)
        traffic = text_format(", for %s requests of %s", label_count(requests).text,
                              label_bytes(bytes / requests).text);

    if (kind == COST_WRAPPER)
        return text_format("%s, between HDF5's calls", wrapper_name(evidence, bucket));
    if (kind == COST_LIBRARY)
        return "HDF5's own code";
    return text_format("%s%s", kind == COST_IO ? "file I/O" : "the filters", traffic);
}

/* Sentences; or "". */
static const char *what_was_not_examined(const struct subject *subject)
{
    const struct dataset_facts *data = &subject->data;
    const char *text = "";

    if (data->usage.changed_by_others || subject->file.usage.changed_by_others)
        text = " Another process changes it, so no cure that keeps it open or in memory is safe.";
    else if (subject->run->writes_for_live_readers)
        text = " The program writes for SWMR readers, so no cure that holds a write back is safe.";

    if (data->slow.soft_converted_bytes > 0)
        return text_format(
            "%s HDF5 converts its type, and no cast is sure to give the same values.", text);

    const char *stay = why_chunks_must_stay(&subject->dataset, &subject->program);
    if (stay && subject->kind == SUBJECT_DATASETS)
        return text_format("%s No other chunks can be advised. %s", text, stay);
    if (subject->kind == SUBJECT_REST)
        return text_format("%s It is spread over too many datasets or files to examine each.",
                           text);
    if (subject->kind != SUBJECT_DATASETS || data->what_if)
        return text;
    if (subject->dataset.storage == STORAGE_VIRTUAL)
        return text_format("%s The sources of this virtual dataset could not be examined.", text);
    if (subject->program.parallel)
        return text_format("%s %s of its %s transfers were collective.", text,
                           label_count(data->usage.mpi.were_collective).text,
                           label_count(data->usage.mpi.transfers).text);
    if (subject->dataset.layout.chunk.rank)
        return text_format("%s Other caches and chunks were not tried for it.", text);
    return text;
}

static const char *growth_sentence(const struct evidence *evidence, const struct bucket *bucket)
{
    /* A few large transfers among a line's quick calls would look like growth too. */
    double growth = bucket->count > USUAL_OBJECTS ? bucket_growth(evidence, bucket) : 1;

    return growth > 1 ? text_format(" This line slows down: its calls take %s times as long as "
                                    "its early ones did.",
                                    label_factor(growth).text)
                      : "";
}

static const char *next_thing_to_try(const struct subject *subject, enum cost_kind kind)
{
    static const struct wordings python_profiler = {
        .otherwise = "See which of its functions take the time, as with python3 -m cProfile."};
    static const struct wordings native_profiler = {
        .otherwise = "See which of its functions take the time, as with perf record -g."};

    if (kind == COST_IO || kind == COST_FILTERS)
        return "h5prof --verbose -- COMMAND  # to see what each call selects, and takes";

    bool is_python = kind == COST_WRAPPER && interface_is_python(subject->program.site.interface);
    return fix_worded(is_python ? &python_profiler : &native_profiler, &subject->dataset,
                      &subject->program);
}

int add_unexplained(const struct evidence *evidence, const struct unexplained *rest,
                    struct findings *findings)
{
    ARENA_SCOPE;
    const struct bucket *bucket = rest->largest;
    uint32_t index = bucket->dataset != NO_INDEX ? bucket->dataset : bucket->file;
    struct subject subject =
        index != NO_INDEX ? evidence->subjects[index] : (struct subject){.run = evidence};
    subject.program.site = bucket_site(evidence, bucket);

    enum cost_kind kind = 0;
    for (enum cost_kind other = 1; other < COST_KINDS; other++)
        kind = rest->by_kind[other] > rest->by_kind[kind] ? other : kind;

    struct finding finding = finding_about("unexplained", &subject.dataset);
    finding.site = subject.program.site.place;
    finding.alike = subject.alike.members > 1 ? subject.alike : (struct alike){0};
    finding.cost_s = rest->seconds;
    finding.fix = next_thing_to_try(&subject, kind);
    finding.message = text_format(
        "This time is far beyond what its bytes cost, and no cure for it is known. Most of it goes "
        "to %s. The largest part, %s, is %s its %s (%s)%s.%s%s%s",
        whose_time(evidence, bucket, kind), label_seconds(bucket_seconds(bucket)).text,
        kind == COST_WRAPPER ? "around" : "in", operation_phrases[bucket->operation],
        label_count((double)max_u64(1, bucket->count)).text,
        bucket->requested_bytes
            ? text_format(", which ask for %s", label_bytes((double)bucket->requested_bytes).text)
            : "",
        evidence->function ? text_format(" HDF5's costliest function is %s.", evidence->function)
                           : "",
        text_format("%s%s", growth_sentence(evidence, bucket), what_was_not_examined(&subject)),
        findings->count > 0 && !findings->items[0].is_minor
            ? " Mend the other findings first: they may hide a cure for it."
            : "");
    return findings_add(findings, &finding, &subject.dataset, &subject.program);
}
