#include "report/compare/internal.h"

#include <math.h>
#include <string.h>

/* Pairing cancels a busy machine only for the work that HDF5 and raw have in common. HDF5's own
 * share of the time drifts by this much between runs, which no interval inside one run shows. */
#define OWN_WORK_DRIFT 0.4

#define SHORTEST_JUDGED_S 0.05

/* A longer name or attribute, such as a temporary path, can cost a few more blocks of metadata. */
#define STEADY_SLACK_BYTES (16 * KIB)
#define STEADY_SLACK_CALLS 8

#define WHOLE_FILE "whole file"

enum change_verdict { NOT_JUDGED, SAME, WITHIN_NOISE, REGRESSION, BETTER, ONLY_BEFORE, ONLY_NOW };

static const char *const verdict_names[] = {
    [NOT_JUDGED] = NOT_JUDGED_VERDICT, [SAME] = "same",     [WITHIN_NOISE] = "within noise",
    [REGRESSION] = REGRESSION_VERDICT, [BETTER] = "better", [ONLY_BEFORE] = "only before",
    [ONLY_NOW] = "only now",
};

struct comparison {
    double time_threshold; /* as fractions of the earlier figure */
    double count_threshold;
    json_t *changes;
    int regressions;
    size_t inconclusive; /* losses above the threshold that noise might explain */
    size_t equal_counts;
    size_t figures; /* that both results have */

    /* The change of a profile's whole time in HDF5, or 0 if that is too small to count. */
    double hdf5_loss_s;

    enum strictness strictness; /* of the rows that are summed */
    bool command_changed;       /* so only the elapsed time is judged */

    /* One of two profiles is from a version that timed fewer functions. */
    bool before_timed_less, after_timed_less;
};

/* A row and its counterpart in the baseline. */
struct row_pair {
    const json_t *before;
    const json_t *after;
    const json_t *rows; /* that `after` is among */
    bool by_ratio;      /* judged by its ratio to raw, and not by its bandwidth */
    bool only_context;  /* its figures are shown, and not judged */
    bool is_total;      /* of other rows, whose unchanged counts are tallied already */
};

/* What became of one figure. All but the first two are fractions of `before`. */
struct change {
    double before;
    double after;
    double growth;
    double loss; /* the growth, with the sign that makes worse positive */
    double uncertainty;
    double threshold;
    bool is_slight; /* whatever its share */
    bool judged;
};

/* Half the row's interval for a figure, as a share of it; NaN if it has none. */
static double half_interval(const json_t *row, const struct column *column)
{
    double width = get_real(row, column->high) - get_real(row, column->low);
    return width / 2 / get_real(row, column->key);
}

/* The share of an HDF5 row's time that its raw row does not spend too. */
static double own_work_share(const json_t *row)
{
    /* HDF5 fills a buffer by copying, which a busy machine slows differently from a memset. */
    if (has_text(row, KEY_name, "fill hdf5"))
        return 1;

    return fmin(1, fabs(1 - get_real(row, KEY_ratio)));
}

/* As a share of the rate. */
static double rate_uncertainty(const struct row_pair *pair, const struct column *column)
{
    double noise = hypot(half_interval(pair->before, column), half_interval(pair->after, column));
    if (isnan(noise))
        noise = SINGLE_RUN_UNCERTAINTY;

    double drift = column->key == KEY_ratio ? OWN_WORK_DRIFT * own_work_share(pair->before) : 0;
    return hypot(noise, drift);
}

/* Time moves between functions from run to run, as when a cached chunk is written by the next
 * write and not by the close. So the whole must bear out at least half of a function's change. */
static bool shows_in_whole_run(const struct comparison *comparison, const struct change *change)
{
    return comparison->hdf5_loss_s / (change->after - change->before) >= 0.5;
}

static bool is_time_judged(const struct comparison *comparison, const struct change *change,
                           const struct column *column)
{
    if (fmax(change->before, change->after) < SHORTEST_JUDGED_S)
        return false;
    if (column->key == KEY_elapsed_s || fabs(change->loss) <= change->threshold)
        return true;
    return shows_in_whole_run(comparison, change);
}

static struct change measure_change(const struct comparison *comparison,
                                    const struct row_pair *pair, const struct column *column)
{
    double before = get_real(pair->before, column->key);
    double after = get_real(pair->after, column->key);
    double growth = after / before - 1;
    struct change change = {
        .before = before,
        .after = after,
        .growth = growth,
        .loss = growth,
        .threshold = comparison->time_threshold,
        .judged = !pair->only_context,
    };

    if (column->role == ROLE_EXACT) {
        change.threshold = comparison->count_threshold;
    } else if (column->role == ROLE_STEADY) {
        double slack = column->unit == UNIT_BYTES ? STEADY_SLACK_BYTES : STEADY_SLACK_CALLS;
        change.is_slight = fabs(after - before) <= slack;
    } else if (column->role == ROLE_RATE) {
        change.loss = -growth;
        change.uncertainty = rate_uncertainty(pair, column) * after / before;
    } else {
        change.uncertainty = SINGLE_RUN_UNCERTAINTY * after / before;
        change.judged &= is_time_judged(comparison, &change, column);
    }
    return change;
}

static enum change_verdict judge(const struct change *change)
{
    if (!change->judged)
        return NOT_JUDGED;

    /* From 0 to 0 the loss is NaN. */
    if (isnan(change->loss) || change->is_slight || fabs(change->loss) <= change->threshold)
        return SAME;
    if (fabs(change->loss) < change->uncertainty)
        return WITHIN_NOISE;

    return change->loss > 0 ? REGRESSION : BETTER;
}

static void compare_figure(struct comparison *comparison, const struct row_pair *pair,
                           const struct column *column)
{
    double before = get_real(pair->before, column->key);
    double after = get_real(pair->after, column->key);
    if (isnan(before) || isnan(after))
        return;

    comparison->figures++;
    if (column_is_tally(column) && before == after) {
        comparison->equal_counts += !pair->is_total;
        return;
    }

    struct change change = measure_change(comparison, pair, column);
    enum change_verdict verdict = judge(&change);
    if (verdict == REGRESSION)
        comparison->regressions++;
    if (verdict == WITHIN_NOISE && change.loss > 0)
        comparison->inconclusive++;

    json_t *entry = add_object(comparison->changes);
    put_text(entry, KEY_name, row_title(pair->after, pair->rows));
    put_text(entry, KEY_field, column->name);
    put_real(entry, KEY_before, change.before);
    put_real(entry, KEY_after, change.after);
    put_real(entry, KEY_change, change.growth);
    put_real(entry, KEY_uncertainty, change.uncertainty);
    put_text(entry, KEY_verdict, verdict_names[verdict]);
}

static bool is_compared(const struct column *column, const struct row_pair *pair)
{
    if (column->role == ROLE_RATE)
        return column->key == KEY_ratio ? pair->by_ratio : !pair->by_ratio;

    return column->role == ROLE_EXACT || column->role == ROLE_DURATION;
}

static bool has_ratio_to_raw(const json_t *row)
{
    return strstr(get_text(row, KEY_name), "hdf5") && has_value(row, KEY_ratio);
}

static bool some_row_has_ratio(const json_t *rows)
{
    EACH (row, rows)
        if (has_ratio_to_raw(row))
            return true;

    return false;
}

static bool is_skipped(const json_t *row)
{
    return has_value(row, KEY_skipped) || has_value(row, KEY_error);
}

static void add_unmatched(struct comparison *comparison, const json_t *row, const json_t *rows,
                          enum change_verdict verdict)
{
    ARENA_SCOPE;
    json_t *entry = add_object(comparison->changes);

    put_text(entry, KEY_name, row_title(row, rows));
    put_text(entry, KEY_verdict, verdict_names[verdict]);
}

/* `before` is NULL for a row that the baseline lacks. */
static void compare_row(struct comparison *comparison, const json_t *before, const json_t *after,
                        const json_t *rows, bool has_ratios)
{
    if (!before) {
        if (!comparison->before_timed_less)
            add_unmatched(comparison, after, rows, ONLY_NOW);
        return;
    }
    if (is_skipped(before) != is_skipped(after)) {
        add_unmatched(comparison, after, rows, is_skipped(after) ? ONLY_BEFORE : ONLY_NOW);
        return;
    }

    /* Beside an HDF5 row, the others show what the machine did, which is not the library's doing.
     */
    bool by_ratio = has_ratio_to_raw(after) && has_value(before, KEY_ratio);
    const struct row_pair pair = {
        .before = before,
        .after = after,
        .rows = rows,
        .by_ratio = by_ratio,
        .only_context = comparison->command_changed || (has_ratios && !by_ratio),
    };

    ARENA_SCOPE;
    for (const struct column *column = columns; column->name; column++)
        if (is_compared(column, &pair))
            compare_figure(comparison, &pair, column);
}

static int compare_rows(struct comparison *comparison, const json_t *baseline_rows,
                        const json_t *rows)
{
    ARENA_SCOPE;
    json_auto_t *before = json_incref((json_t *)baseline_rows);
    json_auto_t *after = json_incref((json_t *)rows);
    if (moved_files_rename(&before, &after))
        return -1;
    rows_sum_alike(&before, comparison->strictness);
    rows_sum_alike(&after, comparison->strictness);

    struct row_matches matches;
    if (rows_match(before, after, arena_current(), &matches))
        return -1;

    bool has_ratios = some_row_has_ratio(after);
    for (size_t i = 0; i < json_array_size(after); i++)
        compare_row(comparison, matches.baseline_rows[i], json_array_get(after, i), after,
                    has_ratios);

    for (size_t i = 0; i < matches.left_over_count && !comparison->after_timed_less; i++)
        add_unmatched(comparison, matches.left_over[i], before, ONLY_BEFORE);
    return 0;
}

/* A new row with their exact counts summed. It has none if there are no rows. */
static json_t *sum_of_rows(const json_t *rows)
{
    json_t *sum = json_object();

    put_text(sum, KEY_name, WHOLE_RUN);
    for (const struct column *column = columns; column->name; column++)
        if (column->role == ROLE_EXACT && json_array_size(rows) > 0)
            put_count(sum, column->key, 0);
    EACH (row, rows)
        row_add_counts(sum, row);
    return sum;
}

/* They hold what no pair of rows does: the I/O of datasets that only one run has, or of none. */
static void compare_totals(struct comparison *comparison, const json_t *before, const json_t *after,
                           bool only_context)
{
    ARENA_SCOPE;
    const struct row_pair pair = {
        .before = before, .after = after, .only_context = only_context, .is_total = true};

    for (const struct column *column = columns; column->name; column++)
        if (column_is_tally(column))
            compare_figure(comparison, &pair, column);
}

static int compare_traces(struct comparison *comparison, const json_t *baseline,
                          const json_t *report)
{
    json_auto_t *before = sum_of_rows(report_rows(baseline));
    json_auto_t *after = sum_of_rows(report_rows(report));

    compare_totals(comparison, before, after, false);
    return compare_rows(comparison, report_rows(baseline), report_rows(report));
}

/* A new array with a row for each audited file. */
static json_t *rows_of_files(const json_t *report)
{
    json_t *rows = json_array();

    EACH (file, get_value(report, KEY_files)) {
        json_auto_t *row = json_copy(file);
        put_text(row, KEY_name, WHOLE_FILE);
        add_value(rows, row);
    }
    return rows;
}

static int compare_audits(struct comparison *comparison, const json_t *baseline,
                          const json_t *report)
{
    json_auto_t *before = rows_of_files(baseline);
    json_auto_t *after = rows_of_files(report);

    if (compare_rows(comparison, before, after))
        return -1;
    return compare_rows(comparison, report_rows(baseline), report_rows(report));
}

/* A new row with what can be set against the other profile's. */
static json_t *totals_of_profile(const json_t *report, const json_t *datasets, const json_t *other)
{
    json_t *totals = json_copy(get_value(report, KEY_summary));
    json_auto_t *sum = sum_of_rows(datasets);

    put_text(totals, KEY_name, WHOLE_RUN);
    put_real(totals, KEY_opens, get_real(sum, KEY_opens));
    put_real(totals, KEY_hdf5_s, comparable_hdf5_s(report, other));
    return totals;
}

static void compare_whole_runs(struct comparison *comparison, const json_t *before,
                               const json_t *after, bool one_failed)
{
    ARENA_SCOPE;
    double before_s = get_real(before, KEY_hdf5_s);
    double loss_s = get_real(after, KEY_hdf5_s) - before_s;
    if (fabs(loss_s) >= fmax(SHORTEST_JUDGED_S, comparison->time_threshold * before_s))
        comparison->hdf5_loss_s = loss_s;

    const struct row_pair pair = {.before = before, .after = after, .only_context = one_failed};
    compare_figure(comparison, &pair,
                   column_of(comparison->command_changed ? KEY_elapsed_s : KEY_hdf5_s));
    compare_totals(comparison, before, after, one_failed || comparison->command_changed);
}

static int compare_profiles(struct comparison *comparison, const json_t *baseline,
                            const json_t *report)
{
    const json_t *earlier_datasets = get_value(baseline, KEY_datasets);
    json_auto_t *datasets = packed_rows_open(get_value(report, KEY_datasets), SIZE_MAX);
    json_auto_t *before = totals_of_profile(baseline, earlier_datasets, report);
    json_auto_t *after = totals_of_profile(report, datasets, baseline);
    compare_whole_runs(comparison, before, after, a_command_failed(baseline, report));

    comparison->before_timed_less = times_all_functions(report) && !times_all_functions(baseline);
    comparison->after_timed_less = times_all_functions(baseline) && !times_all_functions(report);
    if (compare_rows(comparison, report_rows(baseline), report_rows(report)))
        return -1;

    /* A dataset's row has the cache of whichever use of it took longest. */
    comparison->strictness = KEYS_ONLY;
    comparison->before_timed_less = comparison->after_timed_less = false;
    return compare_rows(comparison, earlier_datasets, datasets);
}

static int compare_results(struct comparison *comparison, const json_t *baseline,
                           const json_t *report)
{
    if (get_value(report, KEY_summary))
        return compare_profiles(comparison, baseline, report);
    if (has_text(report_parameters(report), KEY_test, TEST_TRACE))
        return compare_traces(comparison, baseline, report);
    if (has_text(report_parameters(report), KEY_test, TEST_AUDIT))
        return compare_audits(comparison, baseline, report);
    return compare_rows(comparison, report_rows(baseline), report_rows(report));
}

int comparison_add(json_t *report, const json_t *baseline, double threshold_percent,
                   bool for_counts_too)
{
    ARENA_SCOPE;
    if (check_same_workload(baseline, report))
        return -1;

    double threshold = threshold_percent / 100;
    json_t *out = put_object(report, KEY_comparison);
    put_text(out, KEY_baseline_date, get_text(baseline, KEY_date));
    put_real(out, KEY_threshold, threshold);
    put_environment_differences(out, baseline, report);

    struct comparison comparison = {
        .time_threshold = threshold,
        .count_threshold = for_counts_too ? threshold : 0,
        .changes = put_array(out, KEY_changes),
        .command_changed = commands_differ(baseline, report),
    };
    if (compare_results(&comparison, baseline, report))
        return -1;
    if (get_value(report, KEY_summary))
        comparison_put_savings(out, baseline, report);

    if (comparison.figures == 0 && json_array_size(report_rows(report)) > 0)
        return fail("--compare: the two results have no figure in common");

    put_count(out, KEY_equal_counts, comparison.equal_counts);
    put_count(out, KEY_regressions, (uint64_t)comparison.regressions);
    put_count(out, KEY_inconclusive, comparison.inconclusive);
    return error_status() ? -1 : comparison.regressions;
}
