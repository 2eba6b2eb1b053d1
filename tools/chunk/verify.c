/* Runs the present and the advised settings for real, on the first accesses of each part. */
#include "study.h"

#include "app/scratch.h"
#include "base/memory.h"
#include "measurement.h"
#include "scratch_dataset.h"
#include "stored_chunks.h"

#include <math.h>

#define SAMPLE_S 2.0 /* for each setting, over all parts, as predicted */
#define SAMPLE_BYTES (256.0 * MIB)
#define MOST_S 30.0
#define MOST_BYTES (1.0 * GIB)

/* The first accesses of another source. */
struct prefix {
    struct source source, *whole;
    struct pattern pattern;
    uint64_t left;
};

static int rewind_prefix(struct source *source)
{
    struct prefix *prefix = (struct prefix *)source;
    prefix->left = source->length;
    return prefix->whole->rewind(prefix->whole);
}

static int next_of_prefix(struct source *source, const struct access **access)
{
    struct prefix *prefix = (struct prefix *)source;
    int result = prefix->left ? prefix->whole->next(prefix->whole, access) : 0;
    prefix->left -= result > 0 && operation_transfers((*access)->operation);
    return result;
}

struct trial {
    struct study *study;
    const struct chunk_workload *problem;
    const struct prediction *const *outcomes;
    size_t count, part;
    struct prefix prefix;
    struct measurement measurement;
};

static int predict(struct trial *trial, size_t setting, struct traffic *traffic, double *seconds)
{
    struct model_setup setup = trial->outcomes[setting]->setup;
    setup.counts_pieces = true;
    if (access_run(&trial->prefix.source, model_new(&setup), traffic))
        return -1;
    *seconds = costs_seconds(trial->problem->costs, traffic, &setup.layout);
    return 0;
}

/* Takes the first `length` accesses, and finds the longest time and the most data that a setting
 * needs. */
static int weigh(struct trial *trial, uint64_t length, double *seconds, double *bytes)
{
    const struct stream *part = &trial->study->parts[trial->part];
    struct prefix *prefix = &trial->prefix;
    *prefix = (struct prefix){
        {rewind_prefix, next_of_prefix, length, part->source->pattern ? &prefix->pattern : NULL},
        part->source,
        part->typical,
        0};
    prefix->pattern.limit = length;
    *seconds = *bytes = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct layout *layout = &trial->outcomes[i]->setup.layout;
        struct traffic traffic;
        double predicted;
        if (predict(trial, i, &traffic, &predicted))
            return -1;
        *seconds = fmax(*seconds, predicted);
        *bytes = fmax(*bytes, pattern_chunks(&prefix->pattern, layout) *
                                  (double)layout_chunk_bytes(layout));
    }
    return 0;
}

/* Gives 1 if even one access is too much. */
static int choose_sample(struct trial *trial)
{
    uint64_t all = trial->study->parts[trial->part].source->length, length = 1;
    double seconds, bytes, first_bytes;
    if (weigh(trial, length, &seconds, &first_bytes))
        return -1;
    if (seconds > MOST_S || first_bytes > MOST_BYTES)
        return 1;
    while (length < all) {
        if (weigh(trial, min_u64(all, 2 * length), &seconds, &bytes))
            return -1;
        if (seconds > SAMPLE_S / (double)trial->study->count ||
            bytes > fmax(SAMPLE_BYTES, first_bytes))
            break;
        length = min_u64(all, 2 * length);
    }
    return weigh(trial, length, &seconds, &bytes);
}

static int run_setting(struct trial *trial, size_t setting, json_t *out)
{
    struct target *target = &trial->study->target;
    const struct model_setup *setup = &trial->outcomes[setting]->setup;
    struct source *source = &trial->prefix.source;
    const struct traffic *measured = &trial->measurement.traffic;
    struct traffic predicted;
    double seconds;
    bool writes = trial->study->uses[trial->part].writes;
    bool in_place = target->is_file && !target->program.creates && !writes &&
                    shape_equal(&setup->layout.chunk, &target->dataset.layout.chunk);
    const char *staged =
        in_place ? NULL : scratch_dataset_create(target, &setup->layout.chunk, source, NULL);
    if ((!in_place && !staged) || predict(trial, setting, &predicted, &seconds) ||
        measure_accesses(target, staged, &setup->cache, source, &trial->measurement))
        return -1;
    put_text(out, KEY_name, trial->study->uses[trial->part].name);
    put_shape(out, KEY_window, &trial->prefix.pattern.window);
    put_count(out, KEY_calls, source->length);
    put_flag(out, KEY_sampled, source->length < trial->prefix.whole->length);
    put_count(out, KEY_predicted_calls, predicted.read_calls + predicted.write_calls);
    put_count(out, KEY_measured_calls, measured->read_calls + measured->write_calls);
    put_real(out, KEY_predicted_s, seconds);
    put_real(out, KEY_measured_s, trial->measurement.timer.elapsed_s);
    return scratch_remove(staged);
}

int study_verify(struct study *study, const struct chunk_workload *problem,
                 const struct prediction *const *outcomes, const char *const *names, size_t count,
                 json_t *advice)
{
    struct trial *trial = memory_new(1, sizeof *trial);
    int result = 0;
    if (!trial)
        return -1;
    *trial = (struct trial){study, problem, outcomes, .count = count};
    for (; result >= 0 && trial->part < study->count; trial->part++) {
        const char *window =
            text_format("%s", label_shape(&study->parts[trial->part].typical.window, "x").text);
        result = choose_sample(trial);
        if (result > 0)
            report_note(study->report, text_format("Not verified: one %s window alone touches over "
                                                   "1 GiB of chunks or takes over 30 s.",
                                                   window));
        for (size_t i = 0; !result && i < count; i++) {
            json_t *out = add_object(put_array(advice, KEY_verified));
            put_text(out, KEY_setting, names[i]);
            step_begin("verifying the %s setting with %s windows", names[i], window);
            result = step_end(run_setting(trial, i, out));
        }
    }
    free(trial);
    return result < 0 ? -1 : 0;
}
