#include "overhead/objects/objects.h"

#include "app/progress.h"
#include "base/system.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define CASES ((size_t)OBJECT_KINDS * OBJECT_FORMATS * NESTINGS)
#define POINT_FACTOR 10
#define MOST_BYTES_EACH (3 * KIB)

/* The cost of each object is over a cliff if it has grown so much since the previous number. A time
 * must be long enough to trust. */
#define CLIFF_TIME_FACTOR 2.5
#define LEAST_CLIFF_S 0.005
#define CLIFF_BYTES_FACTOR 1.5

static size_t list_points(const struct sweep *numbers, uint64_t points[static MAX_SWEEP])
{
    size_t count = 0;
    for (; count < numbers->count; count++)
        points[count] = (uint64_t)numbers->values[count].number;

    if (count == 1)
        for (; points[count - 1] / POINT_FACTOR >= POINT_FACTOR; count++)
            points[count] = points[count - 1] / POINT_FACTOR;

    qsort(points, count, sizeof *points, compare_u64);
    return count;
}

double object_row_seconds(const struct object_row *row)
{
    double seconds = 0;

    for (enum object_step step = 0; step < OBJECT_STEPS; step++)
        seconds += row->trial.steps[step].seconds;
    return row->skipped ? NAN : seconds;
}

static double growth_of(const struct object_trial *before, double figure_before,
                        const struct object_trial *after, double figure_after)
{
    return (figure_after / (double)after->objects) / (figure_before / (double)before->objects);
}

static const char *add_if_cliff(const char *list, const char *what, double growth, double least)
{
    if (growth < least)
        return list;
    return text_join(list, ", ", text_format("%s %sx", what, label_factor(growth).text));
}

static const char *cliff_between(const struct object_trial *before,
                                 const struct object_trial *after)
{
    const char *list = "";

    for (enum object_step step = 0; step < OBJECT_STEPS; step++) {
        const struct step_cost *was = &before->steps[step], *is = &after->steps[step];
        const char *name = object_step_names[step];

        if (is->seconds >= LEAST_CLIFF_S)
            list = add_if_cliff(list, name, growth_of(before, was->seconds, after, is->seconds),
                                CLIFF_TIME_FACTOR);
        if (step == STEP_OPEN)
            list = add_if_cliff(list, "bytes read",
                                growth_of(before, (double)was->bytes, after, (double)is->bytes),
                                CLIFF_TIME_FACTOR);
    }

    list = add_if_cliff(
        list, "size",
        growth_of(before, (double)before->file_bytes, after, (double)after->file_bytes),
        CLIFF_BYTES_FACTOR);
    return *list ? list : NULL;
}

/* `earlier` rows of the same case come before it. */
static void judge_row(struct object_row *row, size_t earlier)
{
    const struct object_trial *trial = &row->trial;

    if (trial->created < trial->objects) {
        row->skipped = text_format("too slow: stopped at %s, after %s",
                                   label_count((double)trial->created).text,
                                   label_seconds(trial->steps[STEP_CREATE].seconds).text);
        row->cliff = row->skipped;
        return;
    }

    double least_s = NAN;
    for (const struct object_row *other = row - earlier; other < row; other++)
        least_s = fmin(least_s, object_row_seconds(other) / (double)other->trial.objects);

    row->growth = object_row_seconds(row) / (double)trial->objects / least_s;
    if (earlier > 0)
        row->cliff = cliff_between(&row[-1].trial, trial);
}

static int run_row(struct object_row *row, size_t earlier, const char *dir, uint64_t seed)
{
    if (earlier > 0 && row[-1].skipped) {
        row->skipped = "fewer were too slow already";
        return 0;
    }

    step_begin("%s of %s", label_count((double)row->trial.objects).text,
               object_case_title(&row->trial.what));
    if (step_end(object_trial_run(&row->trial, dir, seed)))
        return -1;

    judge_row(row, earlier);
    return 0;
}

int object_sweep_run(const struct sweep *numbers, const char *dir, uint64_t seed,
                     struct object_sweep *sweep)
{
    uint64_t points[MAX_SWEEP];
    sweep->points = list_points(numbers, points);
    if (system_need_disk(dir, points[sweep->points - 1] * MOST_BYTES_EACH))
        return -1;

    sweep->count = CASES * sweep->points;
    sweep->rows = arena_new(arena_current(), sweep->count, sizeof *sweep->rows);
    if (!sweep->rows)
        return -1;

    for (size_t i = 0; i < sweep->count; i++) {
        size_t point = i % sweep->points, number = i / sweep->points;
        struct object_case what = {
            .kind = (enum object_kind)(number / NESTINGS / OBJECT_FORMATS),
            .format = (enum object_format)(number / NESTINGS % OBJECT_FORMATS),
            .nesting = (enum nesting)(number % NESTINGS),
        };

        sweep->rows[i] =
            (struct object_row){.trial = {.what = what, .objects = points[point]}, .growth = NAN};
        if (run_row(&sweep->rows[i], point, dir, seed))
            return -1;
    }
    return 0;
}

const struct object_row *object_sweep_row(const struct object_sweep *sweep, struct object_case what,
                                          size_t point)
{
    size_t number = ((size_t)what.kind * OBJECT_FORMATS + what.format) * NESTINGS + what.nesting;

    return &sweep->rows[number * sweep->points + point];
}
