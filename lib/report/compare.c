#include "report/compare.h"

#include "dataset/filter.h"
#include "report/columns.h"
#include "report/compare_profiles.h"
#include "report/packed_rows.h"
#include "report/row_match.h"

#include <math.h>
#include <string.h>

/* Pairing cancels a busy machine only for the work that HDF5 and raw have in common. HDF5's own
 * share of the time drifts by this much between runs, which no interval inside one run shows. */
#define OWN_WORK_DRIFT 0.4

#define SHORTEST_JUDGED_S 0.05

/* Parameters that set how long or where we look, not what at. A command may have been mended. */
static const enum key *const not_workload =
    KEYS(KEY_runs, KEY_time_s, KEY_verify, KEY_advise, KEY_memory_bytes, KEY_exact, KEY_strict,
         KEY_diagnosed, KEY_command);

enum verdict { NOT_JUDGED, SAME, WITHIN_NOISE, REGRESSION, BETTER, ONLY_BEFORE, ONLY_NOW };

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

    bool command_changed; /* so only the elapsed time is judged */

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
};

/* What became of one figure. All but the first two are fractions of `before`. */
struct change {
    double before;
    double after;
    double growth;
    double loss; /* the growth, with the sign that makes worse positive */
    double uncertainty;
    double threshold;
    bool judged;
};

/* A parameter, or a part of the environment, that is not the same in both. */
struct difference {
    const char *name;
    const char *before;
    const char *after;
};

struct differences {
    struct difference *all;
    size_t count;
};

static void add_if_different(struct differences *differences, const char *name,
                             const json_t *before, const json_t *after)
{
    /* An earlier release lacks the flags that came later. */
    if (json_equal(before, after) || (!before && json_is_false(after)) ||
        (!after && json_is_false(before)))
        return;

    /* Editors and jq rewrite 1.0 as 1, so values are compared as the text that they stand for. */
    struct difference difference = {
        .name = name,
        .before = column_text(UNIT_TEXT, before),
        .after = column_text(UNIT_TEXT, after),
    };
    if (strcmp(difference.before, difference.after) != 0)
        differences->all[differences->count++] = difference;
}

/* Over the keys of either object. The list lives in the current arena. */
static struct differences find_differences(json_t *before, json_t *after)
{
    size_t most = json_object_size(before) + json_object_size(after);
    struct differences found = {.all = arena_new(arena_current(), most, sizeof *found.all)};
    if (!found.all)
        return found;

    const char *name;
    json_t *value;
    json_object_foreach (after, name, value)
        add_if_different(&found, name, json_object_get(before, name), value);
    json_object_foreach (before, name, value)
        if (!json_object_get(after, name))
            add_if_different(&found, name, value, NULL);

    return found;
}

/* Release 1.0.0 gave every plugin's filter by its number alone. */
static bool is_renamed_filter(const struct difference *difference)
{
    struct filters now;
    if (key_find(difference->name) != KEY_filter ||
        filters_from_text(difference->after, arena_current(), &now))
        return false;

    const char *former_text = "";
    for (const struct filter *filter = now.items; filter < now.items + now.count; filter++) {
        bool is_plugin = filter->id >= FIRST_PLUGIN_FILTER;
        struct label name = is_plugin ? label_format("%d", filter->id) : filter_name(filter);
        former_text = text_join(former_text, "+", name.text);
    }
    return strcmp(former_text, difference->before) == 0;
}

static int check_same_workload(const json_t *baseline, const json_t *report)
{
    struct differences found =
        find_differences(report_parameters(baseline), report_parameters(report));
    const char *list = "";

    for (size_t i = 0; i < found.count; i++) {
        const struct difference *difference = &found.all[i];
        if (keys_contain(not_workload, key_find(difference->name)) || is_renamed_filter(difference))
            continue;

        list = text_join(list, "; ",
                         text_format("%s was %s and is now %s", difference->name,
                                     difference->before, difference->after));
    }

    return *list ? fail_usage("--compare: the workloads differ: %s", list) : 0;
}

static void put_environment_differences(json_t *comparison, const json_t *baseline,
                                        const json_t *report)
{
    struct differences found =
        find_differences(report_environment(baseline), report_environment(report));
    json_t *entries = put_array(comparison, KEY_environment);

    for (size_t i = 0; i < found.count; i++) {
        json_t *entry = add_object(entries);

        put_text(entry, KEY_name, found.all[i].name);
        put_text(entry, KEY_before, found.all[i].before);
        put_text(entry, KEY_after, found.all[i].after);
    }
}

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
    } else if (column->role == ROLE_RATE) {
        change.loss = -growth;
        change.uncertainty = rate_uncertainty(pair, column) * after / before;
    } else {
        change.uncertainty = SINGLE_RUN_UNCERTAINTY * after / before;
        change.judged &= fmax(before, after) >= SHORTEST_JUDGED_S;
    }
    return change;
}

static enum verdict judge(const struct change *change)
{
    if (!change->judged)
        return NOT_JUDGED;

    /* From 0 to 0 the loss is NaN. */
    if (isnan(change->loss) || fabs(change->loss) <= change->threshold)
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

    if (column->role == ROLE_EXACT && before == after) {
        comparison->equal_counts++;
        return;
    }

    struct change change = measure_change(comparison, pair, column);
    enum verdict verdict = judge(&change);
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
                          enum verdict verdict)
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
    struct row_matches matches;
    if (rows_match(baseline_rows, rows, arena_current(), &matches))
        return -1;

    bool has_ratios = some_row_has_ratio(rows);
    for (size_t i = 0; i < json_array_size(rows); i++)
        compare_row(comparison, matches.baseline_rows[i], json_array_get(rows, i), rows,
                    has_ratios);

    for (size_t i = 0; i < matches.left_over_count && !comparison->after_timed_less; i++)
        add_unmatched(comparison, matches.left_over[i], baseline_rows, ONLY_BEFORE);
    return 0;
}

static void compare_whole_runs(struct comparison *comparison, const json_t *baseline,
                               const json_t *report)
{
    ARENA_SCOPE;
    json_auto_t *after = json_copy(get_value(report, KEY_summary));
    put_text(after, KEY_name, WHOLE_RUN);

    struct row_pair pair = {.before = get_value(baseline, KEY_summary), .after = after};
    pair.only_context = a_command_failed(baseline, report);
    compare_figure(comparison, &pair, column_of(KEY_elapsed_s));

    pair.only_context = true;
    for (const struct column *column = columns; column->name; column++)
        if (column->role == ROLE_EXACT)
            compare_figure(comparison, &pair, column);
}

static int compare_results(struct comparison *comparison, const json_t *baseline,
                           const json_t *report)
{
    if (comparison->command_changed)
        compare_whole_runs(comparison, baseline, report);

    comparison->before_timed_less = times_all_functions(report) && !times_all_functions(baseline);
    comparison->after_timed_less = times_all_functions(baseline) && !times_all_functions(report);
    if (compare_rows(comparison, report_rows(baseline), report_rows(report)))
        return -1;

    comparison->before_timed_less = comparison->after_timed_less = false;
    json_auto_t *datasets = packed_rows_open(get_value(report, KEY_datasets), SIZE_MAX);
    return compare_rows(comparison, get_value(baseline, KEY_datasets), datasets);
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

    bool compared_any = json_array_size(comparison.changes) > 0 || comparison.equal_counts > 0;
    if (!compared_any && json_array_size(report_rows(report)) > 0)
        return fail("--compare: the two results have no figure in common");

    put_count(out, KEY_equal_counts, comparison.equal_counts);
    put_count(out, KEY_regressions, (uint64_t)comparison.regressions);
    put_count(out, KEY_inconclusive, comparison.inconclusive);
    return error_status() ? -1 : comparison.regressions;
}
