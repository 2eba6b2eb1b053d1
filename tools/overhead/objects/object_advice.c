#include "overhead/objects/objects.h"

#include "base/text.h"

#include <math.h>

/* The gains that are worth a line of code, and another arrangement of the objects. */
#define SETTING_WORTH 1.1
#define NESTING_WORTH 1.5

static const struct object_row *largest(const struct object_sweep *sweep, enum object_kind kind,
                                        enum object_format format, enum nesting nesting)
{
    return object_sweep_row(sweep, (struct object_case){kind, format, nesting}, sweep->points - 1);
}

/* How many times as long the first takes; infinite if only it was stopped. */
static double time_ratio(const struct object_row *first, const struct object_row *second)
{
    if (first->skipped || second->skipped)
        return second->skipped ? (double)(first->skipped != NULL) : INFINITY;
    return object_row_seconds(first) / object_row_seconds(second);
}

static double size_ratio(const struct object_row *first, const struct object_row *second)
{
    if (first->skipped || second->skipped)
        return 1;
    return (double)first->trial.file_bytes / (double)second->trial.file_bytes;
}

/* What `after` takes, beside `before`. */
static const char *comparison(const struct object_row *before, const struct object_row *after)
{
    if (after->skipped)
        return "are too slow to finish";
    if (before->skipped)
        return text_format("take %s, and are otherwise too slow to finish",
                           label_seconds(object_row_seconds(after)).text);

    return text_format("take %.0f%% of the time and %.0f%% of the space",
                       100 / time_ratio(before, after), 100 / size_ratio(before, after));
}

/* Time and space count alike, and so does each kind. */
static void choose_format(const struct object_sweep *sweep, struct object_advice *advice)
{
    static const enum object_kind kinds[] = {OBJECT_GROUP, OBJECT_CONTIGUOUS, OBJECT_CHUNKED,
                                             OBJECT_ATTRIBUTE};

    const char *figures = "";
    double log_gain = 0;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct object_row *old = largest(sweep, kinds[i], FORMAT_OLD, FLAT);
        const struct object_row *new = largest(sweep, kinds[i], FORMAT_NEW, FLAT);

        log_gain += log(time_ratio(old, new) * size_ratio(old, new)) / 2;
        figures =
            text_join(figures, "; ",
                      text_format("%ss %s", object_kind_names[kinds[i]], comparison(old, new)));
    }

    size_t count = COUNT_OF(kinds);
    bool is_better = log_gain / (double)count > log(SETTING_WORTH);
    advice->format = is_better ? FORMAT_NEW : FORMAT_OLD;
    advice->format_reason = text_format(
        "%s In the new one, %s.%s",
        is_better ? "Use the new format, which HDF5 1.10 and later read."
                  : "The old format will do.",
        figures,
        is_better ? " If its writer crashes, such a file opens again only after h5clear -s." : "");
}

/* The two take about as long in the page cache, so the requests decide. */
static void choose_layout(const struct object_sweep *sweep, struct object_advice *advice)
{
    const struct object_row *compact = largest(sweep, OBJECT_COMPACT, advice->format, FLAT);
    const struct object_row *contiguous = largest(sweep, OBJECT_CONTIGUOUS, advice->format, FLAT);
    const struct object_row *chunked = largest(sweep, OBJECT_CHUNKED, advice->format, FLAT);
    double requests_ratio = (double)contiguous->trial.steps[STEP_OPEN].requests /
                            (double)compact->trial.steps[STEP_OPEN].requests;

    bool is_better = !compact->skipped && requests_ratio > SETTING_WORTH;
    advice->dataset_kind = is_better ? OBJECT_COMPACT : OBJECT_CONTIGUOUS;

    const char *choice = "Leave small datasets contiguous.";
    if (is_better)
        choice = text_format("Make small datasets compact: they are read in %.0f%% of the requests "
                             "of contiguous ones, and %s.",
                             100 / requests_ratio, comparison(contiguous, compact));
    advice->layout_reason = text_format(
        "%s Chunk only those that must grow or be compressed: beside contiguous ones, they %s.",
        choice, comparison(contiguous, chunked));
}

/* The kind that nesting speeds up most. */
static enum object_kind most_helped(const struct object_sweep *sweep, enum object_format format,
                                    double *gain)
{
    enum object_kind best = OBJECT_GROUP;
    *gain = 0;

    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
        double ratio =
            time_ratio(largest(sweep, kind, format, FLAT), largest(sweep, kind, format, NESTED));
        if (ratio > *gain) {
            *gain = ratio;
            best = kind;
        }
    }
    return best;
}

static const char *nesting_figures(const struct object_sweep *sweep, enum object_kind kind,
                                   enum object_format format)
{
    return text_format(
        "no more than %d to a group: %ss then %s.", OBJECTS_PER_GROUP, object_kind_names[kind],
        comparison(largest(sweep, kind, format, FLAT), largest(sweep, kind, format, NESTED)));
}

static void choose_nesting(const struct object_sweep *sweep, struct object_advice *advice)
{
    double gain;
    enum object_kind kind = most_helped(sweep, advice->format, &gain);

    /* With so few, nested ones are all in one group too. */
    bool can_help = advice->objects > OBJECTS_PER_GROUP;
    if (can_help && gain >= NESTING_WORTH) {
        advice->nesting = NESTED;
        advice->nesting_reason =
            text_format("Nest them, with %s", nesting_figures(sweep, kind, advice->format));
        return;
    }

    advice->nesting = FLAT;
    advice->nesting_reason = "They may all be in one group.";

    kind = most_helped(sweep, FORMAT_OLD, &gain);
    if (can_help && gain >= NESTING_WORTH)
        advice->nesting_reason =
            text_format("%s If the format must stay old, put %s", advice->nesting_reason,
                        nesting_figures(sweep, kind, FORMAT_OLD));
}

static const char *fix_for(const struct object_advice *advice)
{
    const char *lines = "";

    if (advice->format == FORMAT_NEW)
        lines =
            "H5Pset_libver_bounds(fapl, H5F_LIBVER_V110, H5F_LIBVER_V110); /* C: then give fapl "
            "to H5Fcreate */\n"
            "f = h5py.File(path, mode, libver=(\"v110\", \"v110\"))  # h5py";
    if (advice->dataset_kind == OBJECT_COMPACT)
        lines =
            text_join(lines, "\n",
                      "H5Pset_layout(dcpl, H5D_COMPACT); /* C: for a dataset of a few kB; HDF5 "
                      "refuses 64 kB */\n"
                      "dcpl = h5py.h5p.create(h5py.h5p.DATASET_CREATE); "
                      "dcpl.set_layout(h5py.h5d.COMPACT)  # h5py: create_dataset(..., dcpl=dcpl)");
    return lines;
}

struct object_advice object_advise(const struct object_sweep *sweep)
{
    struct object_advice advice = {.objects = sweep->rows[sweep->points - 1].trial.objects};

    choose_format(sweep, &advice);
    choose_layout(sweep, &advice);
    choose_nesting(sweep, &advice);
    advice.fix = fix_for(&advice);
    return advice;
}
