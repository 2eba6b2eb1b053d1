/* The trials of a study's codecs, within its time, and the choice among them. */
#include "chunk/advise/internal.h"

#include "app/progress.h"
#include "gauge/gauge.h"
#include "rewrite/filter_trial.h"

#include <math.h>

/* A change is worth a rewrite if it gains this much, and takes no more than this much room. */
#define LEAST_CODEC_GAIN 1.15
#define MOST_GROWTH 1.1

#define TRIALS_S 8.0
#define LEAST_TRIAL_S 0.1
#define SIZING_SHARE 0.5 /* of a trial's time, for a filter that h5rewrite runs itself */

/* A trial that is over this soon is repeated, and the quickest counts. */
#define SHORT_TRIAL_S 0.05
#define MOST_REPEATS 5

/* The machine's speed drifts, so a winner is timed again, in turns with the present filters. */
#define MOST_CONFIRMATIONS 4
#define CONFIRMING_TURNS 3
#define CONFIRMING_TURN_S 0.07

static double judged_seconds(const struct codec_study *study, const struct codec_row *row)
{
    if (row->skipped)
        return INFINITY;

    double storage_s = row->stored_bytes / JUDGED_BYTES_PER_S;
    double read_s = storage_s + study->plain_bytes / row->read_bytes_per_s;
    double write_s = storage_s + study->plain_bytes / row->write_bytes_per_s;
    return read_s + JUDGED_WRITES_PER_READ * write_s;
}

/* Whether some reader of the present file might not read it. */
static bool needs_more_of_readers(const struct codec_row *row, const struct codec_row *present)
{
    for (size_t i = 0; i < row->filters.count; i++) {
        int id = row->filters.items[i].id;
        if ((id >= FIRST_PLUGIN_FILTER || id == FILTER_SZIP) &&
            !filters_find(&present->filters, id))
            return true;
    }
    return false;
}

/* NULL unless one clearly beats the rival. */
static const struct codec_row *best_row(const struct codec_study *study, bool needs_more,
                                        const struct codec_row *rival)
{
    const struct codec_row *present = study->present;
    const struct codec_row *best = NULL;
    double least_s = judged_seconds(study, rival) / LEAST_CODEC_GAIN;

    for (const struct codec_row *row = study->rows; row < study->rows + study->count; row++) {
        bool loses_checksum = filters_find(&present->filters, FILTER_FLETCHER32) &&
                              !filters_find(&row->filters, FILTER_FLETCHER32);
        if (needs_more_of_readers(row, present) != needs_more || loses_checksum ||
            row->stored_bytes > MOST_GROWTH * present->stored_bytes)
            continue;

        if (judged_seconds(study, row) < least_s) {
            least_s = judged_seconds(study, row);
            best = row;
        }
    }
    return best;
}

double codec_speedup(const struct codec_study *study, const struct codec_row *row)
{
    return judged_seconds(study, study->present) / judged_seconds(study, row);
}

/* Sets the study's `recommended` and `with_plugin`. */
static void choose_codecs(struct codec_study *study)
{
    /* What was not timed cannot be bettered. */
    if (study->present->skipped)
        return;

    study->recommended = best_row(study, false, study->present);
    study->with_plugin =
        best_row(study, true, study->recommended ? study->recommended : study->present);
}

static double seconds_since(uint64_t begun_ns)
{
    return (double)gauge_toc(begun_ns) / NS_PER_S;
}

static void keep_quickest(struct codec_row *row, const struct filter_trial *trial)
{
    row->read_bytes_per_s = fmax(row->read_bytes_per_s, 1 / trial->read_byte_s);
    row->write_bytes_per_s = fmax(row->write_bytes_per_s, 1 / trial->write_byte_s);
}

/* h5rewrite's gzip is not HDF5's, and the size is to be the rewrite's. */
static int try_row(const struct sample *sample, double limit_s, struct codec_row *row)
{
    bool has_own_size = !row->is_present && filters_find(&row->filters, FILTER_GZIP);
    struct trial_limit limit = {.seconds = has_own_size ? limit_s * (1 - SIZING_SHARE) : limit_s,
                                .only_times = has_own_size || row->is_present};
    struct filter_trial trial;

    uint64_t begun_ns = gauge_tic();
    for (int i = 0; i == 0 || (i < MOST_REPEATS && seconds_since(begun_ns) < SHORT_TRIAL_S); i++) {
        if (filter_trial_run(sample, &row->filters, AS_PROGRAMS_DO, limit, &trial))
            return -1;
        keep_quickest(row, &trial);
    }
    if (row->is_present)
        return 0;

    limit = (struct trial_limit){.seconds = limit_s * SIZING_SHARE};
    if (has_own_size && filter_trial_run(sample, &row->filters, AS_REWRITES_DO, limit, &trial))
        return -1;

    row->stored_bytes = trial.stored_bytes;
    row->is_estimate = trial.is_estimate;
    return 0;
}

static int try_rows(struct codec_study *study, const struct sample *sample, uint64_t begun_ns)
{
    for (size_t i = 0; i < study->count; i++) {
        struct codec_row *row = &study->rows[i];
        double share_s = (TRIALS_S - seconds_since(begun_ns)) / (double)(study->count - i);

        step_begin("trying %s", row->name);
        progress_show((double)i / (double)study->count);
        int result = step_end(try_row(sample, fmax(LEAST_TRIAL_S, share_s), row));
        if (result && !error_is_hdf5s())
            return -1;

        row->skipped = result ? arena_text(arena_current(), error_message()) : NULL;
        error_clear();
    }
    return 0;
}

/* Both get the same chunks, and the row's speeds are then put in that ratio to the present ones. */
static int confirm(const struct sample *sample, const struct codec_row *present,
                   struct codec_row *row)
{
    struct codec_row timed[] = {{.filters = present->filters}, {.filters = row->filters}};
    struct trial_limit limit = {.seconds = CONFIRMING_TURN_S, .only_times = true};

    for (size_t turn = 0; turn < CONFIRMING_TURNS * COUNT_OF(timed); turn++) {
        struct codec_row *side = &timed[turn % COUNT_OF(timed)];
        struct filter_trial trial;
        if (filter_trial_run(sample, &side->filters, AS_PROGRAMS_DO, limit, &trial))
            return -1;

        /* The slower of the two sets their number, and what was timed on more is dropped. */
        if (trial.chunks < limit.chunks)
            timed[0] = (struct codec_row){.filters = present->filters};
        limit.seconds = turn == 0 ? CONFIRMING_TURN_S : INFINITY;
        limit.chunks = trial.chunks;
        keep_quickest(side, &trial);
    }

    row->read_bytes_per_s =
        present->read_bytes_per_s * timed[1].read_bytes_per_s / timed[0].read_bytes_per_s;
    row->write_bytes_per_s =
        present->write_bytes_per_s * timed[1].write_bytes_per_s / timed[0].write_bytes_per_s;
    row->is_confirmed = true;
    return 0;
}

static struct codec_row *unconfirmed_choice(const struct codec_study *study)
{
    const struct codec_row *choices[] = {study->recommended, study->with_plugin};

    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] && !choices[i]->is_confirmed)
            return &study->rows[choices[i] - study->rows];
    return NULL;
}

int try_codecs(struct codec_study *study, const struct sample *sample, uint64_t begun_ns)
{
    if (try_rows(study, sample, begun_ns))
        return -1;

    choose_codecs(study);
    for (int i = 0; i < MOST_CONFIRMATIONS && unconfirmed_choice(study); i++) {
        if (confirm(sample, study->present, unconfirmed_choice(study)))
            return -1;
        choose_codecs(study);
    }
    return 0;
}
