#include "codec_choice.h"

#include <math.h>

/* A change is worth a rewrite if it gains this much, and takes no more than this much room. */
#define LEAST_GAIN 1.15
#define MOST_GROWTH 1.1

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
    double least_s = judged_seconds(study, rival) / LEAST_GAIN;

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

void choose_codecs(struct codec_study *study)
{
    /* What was not timed cannot be bettered. */
    if (study->present->skipped)
        return;

    study->recommended = best_row(study, false, study->present);
    study->with_plugin =
        best_row(study, true, study->recommended ? study->recommended : study->present);
}
