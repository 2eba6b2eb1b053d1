#include "chunk/advise/internal.h"

#include "app/progress.h"
#include "app/scratch.h"

#include <math.h>

/* The size of a sample, as predicted. The time is for each setting, over all streams. */
#define SAMPLE_S 2.0
#define SAMPLE_BYTES (256.0 * MIB)

/* The prediction leaves out the making of scratch copies, and can be far off over holes. So this
 * part of the sample is run first, and the clock decides how much more is. */
#define PROBE_DIVISOR 32

/* A stream is left out if one access is beyond these. */
#define MAX_ACCESS_S 30.0
#define MAX_ACCESS_BYTES (1.0 * GIB)

/* The first accesses of a stream. It points into itself, so it must not be copied. */
struct first_accesses {
    struct source source;
    struct source *whole;
    struct pattern pattern; /* the stream's typical one, cut to the same length */
    uint64_t remaining;
};

/* The longest time, and the most bytes of chunks, that any setting needs for a sample. */
struct sample_cost {
    double seconds;
    double bytes;
};

struct verifier {
    struct chunk_workload *workload;
    const struct costs *costs;
    const struct dataset_advice *advice;
    size_t stream;
    struct first_accesses sample;
};

static int rewind_sample(struct source *source)
{
    struct first_accesses *sample = (struct first_accesses *)source;

    sample->remaining = source->length;
    return sample->whole->rewind(sample->whole);
}

static int next_of_sample(struct source *source, const struct access **access)
{
    struct first_accesses *sample = (struct first_accesses *)source;
    if (sample->remaining == 0)
        return 0;

    int result = sample->whole->next(sample->whole, access);
    if (result > 0 && access_is_counted(*access))
        sample->remaining--;
    return result;
}

static void take_sample(struct verifier *verifier, uint64_t accesses)
{
    const struct stream *stream = &verifier->workload->streams[verifier->stream];
    struct first_accesses *sample = &verifier->sample;

    *sample = (struct first_accesses){
        .source = {.rewind = rewind_sample, .next = next_of_sample, .length = accesses},
        .whole = stream->source,
        .pattern = stream->typical,
    };
    sample->pattern.limit = accesses;
    if (stream->source->pattern)
        sample->source.pattern = &sample->pattern;
}

static int predict_sample(struct verifier *verifier, const struct model_setup *setup,
                          struct traffic *traffic)
{
    struct model_setup timed = *setup;

    timed.counts_pieces = true;
    return access_run(&verifier->sample.source, model_new(&timed), traffic);
}

static int try_sample(struct verifier *verifier, uint64_t accesses, struct sample_cost *cost)
{
    take_sample(verifier, accesses);
    *cost = (struct sample_cost){0};

    for (size_t i = 0; i < verifier->advice->setting_count; i++) {
        const struct model_setup *setup = &verifier->advice->settings[i].prediction->setup;
        struct traffic traffic;
        if (predict_sample(verifier, setup, &traffic))
            return -1;

        double chunks = pattern_chunks(&verifier->sample.pattern, &setup->layout);
        cost->bytes = fmax(cost->bytes, chunks * (double)layout_chunk_bytes(&setup->layout));
        cost->seconds =
            fmax(cost->seconds, costs_seconds(verifier->costs, &traffic, &setup->layout));
    }
    return 0;
}

/* Doubles the sample, from one access, for as long as it is predicted to stay within the limits. */
static int plan_sample(struct verifier *verifier, const struct sample_cost *one_access,
                       uint64_t *planned)
{
    const struct chunk_workload *workload = verifier->workload;
    uint64_t all = workload->streams[verifier->stream].source->length;
    double most_s = SAMPLE_S / (double)workload->stream_count;
    double most_bytes = fmax(SAMPLE_BYTES, one_access->bytes);

    uint64_t accesses = 1;
    while (accesses < all) {
        uint64_t doubled = min_u64(all, 2 * accesses);
        struct sample_cost cost;
        if (try_sample(verifier, doubled, &cost))
            return -1;
        if (cost.seconds > most_s || cost.bytes > most_bytes)
            break;

        accesses = doubled;
    }

    *planned = accesses;
    return 0;
}

static int run_trial(struct verifier *verifier, enum setting_kind setting,
                     struct verify_trial *trial)
{
    struct chunk_workload *workload = verifier->workload;
    struct target *target = &workload->target;
    const struct model_setup *setup = &verifier->advice->settings[setting].prediction->setup;
    struct source *source = &verifier->sample.source;

    const char *scratch_path = NULL;
    if (!workload_reads_in_place(workload, verifier->stream) ||
        !shape_equal(&setup->layout.chunk, &target->dataset.layout.chunk)) {
        scratch_path = scratch_dataset_create(target, &setup->layout.chunk, source, NULL);
        if (!scratch_path)
            return -1;
    }

    struct traffic predicted;
    if (predict_sample(verifier, setup, &predicted))
        return -1;

    struct measurement measured;
    if (measure_accesses(target, scratch_path, &setup->cache, source, &measured))
        return -1;

    *trial = (struct verify_trial){
        .setting = setting,
        .name = workload->details[verifier->stream].name,
        .window = &workload->streams[verifier->stream].typical.window,
        .accesses = source->length,
        .sampled = source->length < verifier->sample.whole->length,
        .predicted_calls = predicted.read_calls + predicted.write_calls,
        .measured_calls = measured.traffic.read_calls + measured.traffic.write_calls,
        .predicted_s = costs_seconds(verifier->costs, &predicted, &setup->layout),
        .measured_s = measured.timer.elapsed_s,
    };
    return scratch_remove(scratch_path);
}

/* Fills in a trial for each setting. */
static int run_trials(struct verifier *verifier, uint64_t accesses, struct verify_trial *trials)
{
    const struct stream *stream = &verifier->workload->streams[verifier->stream];
    take_sample(verifier, accesses);

    for (enum setting_kind setting = 0; setting < verifier->advice->setting_count; setting++) {
        step_begin("verifying the %s setting with %s %s windows", setting_names[setting],
                   label_count((double)accesses).text,
                   label_shape(&stream->typical.window, "x").text);
        if (step_end(run_trial(verifier, setting, &trials[setting])))
            return -1;
    }
    return 0;
}

/* Each round replaces the trials of the last, and is at least twice as large or else the whole. */
static int run_rounds(struct verifier *verifier, uint64_t planned, struct verify_trial *trials)
{
    double most_s = SAMPLE_S * (double)verifier->advice->setting_count /
                    (double)verifier->workload->stream_count;
    uint64_t accesses = max_u64(1, planned / PROBE_DIVISOR);

    for (;;) {
        uint64_t begun_ns = gauge_tic();
        if (run_trials(verifier, accesses, trials))
            return -1;

        double affordable = (double)accesses * most_s * NS_PER_S / (double)gauge_toc(begun_ns);
        uint64_t next = (uint64_t)fmin(affordable, (double)planned);
        if (accesses == planned || next < min_u64(planned, 2 * accesses))
            return 0;
        accesses = next;
    }
}

static int verify_stream(struct verifier *verifier, struct verify_trials *trials)
{
    ARENA_SCOPE;
    const struct stream *stream = &verifier->workload->streams[verifier->stream];
    struct label window = label_shape(&stream->typical.window, "x");

    struct sample_cost one_access;
    if (try_sample(verifier, 1, &one_access))
        return -1;
    if (one_access.seconds > MAX_ACCESS_S || one_access.bytes > MAX_ACCESS_BYTES) {
        messages_note(verifier->workload->messages,
                      "Not verified: one %s window alone touches over 1 GiB of chunks or takes "
                      "over 30 s.",
                      window.text);
        return 0;
    }

    uint64_t planned;
    if (plan_sample(verifier, &one_access, &planned))
        return -1;
    if (run_rounds(verifier, planned, &trials->items[trials->count]))
        return -1;

    trials->count += verifier->advice->setting_count;
    return 0;
}

int verify_advice(struct chunk_workload *workload, const struct costs *costs,
                  const struct dataset_advice *advice, struct verify_trials *trials)
{
    size_t most = workload->stream_count * advice->setting_count;
    *trials =
        (struct verify_trials){.items = arena_new(arena_current(), most, sizeof *trials->items)};
    if (!trials->items)
        return -1;

    struct verifier verifier = {.workload = workload, .costs = costs, .advice = advice};
    for (verifier.stream = 0; verifier.stream < workload->stream_count; verifier.stream++)
        if (verify_stream(&verifier, trials))
            return -1;
    return 0;
}
