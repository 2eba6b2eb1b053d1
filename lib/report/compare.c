#include "report/compare.h"

#include "report/columns.h"

#include <math.h>
#include <string.h>

/* Parameters that set how long or where we look, not what at. */
#define NOT_WORKLOAD "runs,time_s,verify,advise,memory_bytes,exact,strict,diagnosed"
/* A time taken once has no spread of its own. Whole runs of a program differ by about this much. */
#define SINGLE_RUN_UNCERTAINTY 0.25
/* Pairing cancels a busy machine only for the work that HDF5 and raw have in common. HDF5's own
 * share of the time drifts by this much between runs, which no interval from inside one run shows.
 */
#define OWN_WORK_DRIFT 0.4
#define SHORTEST_JUDGED_S 0.05
#define CHANGES_SHOWN 60

struct comparison {
    json_t *changes;
    double threshold, count_threshold;
    int regressions;
    size_t equal_counts;
};

/* Editors and jq rewrite 1.0 as 1, so values are compared as the text that they stand for. */
static bool same_value(const json_t *a, const json_t *b)
{
    return json_equal(a, b) || !strcmp(column_text(UNIT_TEXT, a), column_text(UNIT_TEXT, b));
}

/* Lists the keys whose values differ, in either direction. */
static void add_differences(json_t *list, const json_t *before, const json_t *after,
                            const char *ignored)
{
    const char *key;
    json_t *value;
    json_auto_t *both = json_copy((json_t *)after);
    json_object_update_missing(both, (json_t *)before);
    json_object_foreach (both, key, value) {
        const json_t *old = json_object_get(before, key), *new = json_object_get(after, key);
        if (column_listed(key, ignored) || same_value(old, new))
            continue;
        json_t *difference = add_object(list);
        put_text(difference, KEY_name, key);
        put_text(difference, KEY_before, column_text(UNIT_TEXT, old));
        put_text(difference, KEY_after, column_text(UNIT_TEXT, new));
    }
}

static const char *row_key(const json_t *row, bool with_settings)
{
    const char *key = "";
    for (const struct column *column = columns; column->name; column++)
        if ((column->role == ROLE_KEY || (with_settings && column->role == ROLE_SETTING)) &&
            has_value(row, column->key))
            key = text_format("%s\n%s=%s", key, column->name,
                              column_text(UNIT_TEXT, get_value(row, column->key)));
    return key;
}

/* Half the row's interval for a figure, as a share of it; NaN if it has none. */
static double uncertainty_of(const json_t *row, const struct column *column)
{
    return (get_real(row, column->high) - get_real(row, column->low)) / 2 /
           get_real(row, column->key);
}

/* The share of an HDF5 row's time that its raw row does not spend too. */
static double own_share(const json_t *row)
{
    /* HDF5 fills a buffer by copying, which a busy machine slows differently from a memset. */
    return strcmp(get_text(row, KEY_name), "fill hdf5")
               ? fmin(1, fabs(1 - get_real(row, KEY_ratio)))
               : 1;
}

static void judge(struct comparison *c, const struct column *column, const json_t *old,
                  const json_t *row, const json_t *rows, bool only_context)
{
    double before = get_real(old, column->key), after = get_real(row, column->key);
    double change = after / before - 1, uncertainty = 0, threshold = c->threshold;
    if (isnan(before) || isnan(after))
        return;
    if (column->role == ROLE_EXACT) {
        c->equal_counts += before == after;
        if (before == after)
            return;
        threshold = c->count_threshold;
    } else if (column->role == ROLE_RATE) {
        uncertainty = hypot(uncertainty_of(old, column), uncertainty_of(row, column));
        uncertainty = isnan(uncertainty) ? SINGLE_RUN_UNCERTAINTY : uncertainty;
        double drift = strcmp(column->name, "ratio") ? 0 : OWN_WORK_DRIFT * own_share(old);
        uncertainty = hypot(uncertainty, drift) * after / before;
    } else {
        uncertainty = SINGLE_RUN_UNCERTAINTY * after / before;
        only_context = fmax(before, after) < SHORTEST_JUDGED_S;
    }
    double loss = column->role == ROLE_RATE ? -change : change;
    const char *verdict = only_context                ? "not judged"
                          : !(fabs(loss) > threshold) ? "same"
                          : fabs(loss) < uncertainty  ? "within noise"
                          : loss > 0                  ? "regression"
                                                      : "better";
    c->regressions += !strcmp(verdict, "regression");
    json_t *entry = add_object(c->changes);
    put_text(entry, KEY_name, row_title(row, rows));
    put_text(entry, KEY_field, column->name);
    put_real(entry, KEY_before, before);
    put_real(entry, KEY_after, after);
    put_real(entry, KEY_change, change);
    put_real(entry, KEY_uncertainty, uncertainty);
    put_text(entry, KEY_verdict, verdict);
}

static void compare_row(struct comparison *c, const json_t *old, const json_t *row,
                        const json_t *rows, bool has_pairs)
{
    bool paired = strstr(get_text(row, KEY_name), "hdf5") && has_value(old, KEY_ratio) &&
                  has_value(row, KEY_ratio);
    for (const struct column *column = columns; column->name; column++) {
        if (column->role < ROLE_EXACT ||
            (column->role == ROLE_RATE && paired != !strcmp(column->name, "ratio")))
            continue;
        /* Beside an HDF5 row, the others show what the machine did, which is not the library's
         * doing. */
        judge(c, column, old, row, rows, has_pairs && !paired);
    }
}

static void add_unmatched(struct comparison *c, const json_t *row, const json_t *rows,
                          const char *verdict)
{
    json_t *entry = add_object(c->changes);
    put_text(entry, KEY_name, row_title(row, rows));
    put_text(entry, KEY_verdict, verdict);
}

/* Takes a row out of `left` by its key. */
static json_t *take(json_t *left, const char *key)
{
    json_t *same = json_object_get(left, key), *row = json_array_get(same, 0);
    if (row)
        json_array_remove(same, 0); /* the baseline still holds it */
    return row;
}

static bool is_skipped(const json_t *row)
{
    return has_value(row, KEY_skipped) || has_value(row, KEY_error);
}

static void compare_rows(struct comparison *c, const json_t *old_rows, const json_t *rows)
{
    json_auto_t *exact = json_object(), *loose = json_object(), *matches = json_array();
    const char *key;
    json_t *same;
    bool has_pairs = false;
    EACH (old, old_rows)
        json_array_append(put_named_array(exact, row_key(old, true)), old);
    EACH (row, rows) {
        json_t *old = take(exact, row_key(row, true));
        json_array_append(matches, old ? old : json_null());
        has_pairs |= strstr(get_text(row, KEY_name), "hdf5") && has_value(row, KEY_ratio);
    }
    /* A row whose settings followed a default that has changed still has its counterpart. */
    json_object_foreach (exact, key, same)
        EACH (old, same)
            json_array_append(put_named_array(loose, row_key(old, false)), old);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *old = json_array_get(matches, i);
        if (json_is_null(old))
            old = take(loose, row_key(row, false));
        if (old && is_skipped(old) == is_skipped(row))
            compare_row(c, old, row, rows, has_pairs);
        else
            add_unmatched(c, row, rows, old && is_skipped(row) ? "only before" : "only now");
    }
    json_object_foreach (loose, key, same)
        EACH (old, same)
            add_unmatched(c, old, old_rows, "only before");
}

int comparison_add(json_t *report, const json_t *baseline, double threshold_percent,
                   bool for_counts_too)
{
    json_auto_t *differences = json_array();
    const char *named = "";
    add_differences(differences, report_parameters(baseline), report_parameters(report),
                    NOT_WORKLOAD);
    EACH (difference, differences)
        named = text_join(named, "; ",
                          text_format("%s was %s and is now %s", get_text(difference, KEY_name),
                                      get_text(difference, KEY_before),
                                      get_text(difference, KEY_after)));
    if (*named)
        return fail_usage("--compare: the workloads differ: %s", named);

    json_t *comparison = put_object(report, KEY_comparison);
    struct comparison c = {.threshold = threshold_percent / 100,
                           .count_threshold = for_counts_too ? threshold_percent / 100 : 0};
    put_text(comparison, KEY_baseline_date, get_text(baseline, KEY_date));
    put_real(comparison, KEY_threshold, c.threshold);
    add_differences(put_array(comparison, KEY_environment), report_environment(baseline),
                    report_environment(report), "");
    c.changes = put_array(comparison, KEY_changes);
    compare_rows(&c, report_rows(baseline), report_rows(report));
    compare_rows(&c, get_value(baseline, KEY_datasets), get_value(report, KEY_datasets));
    if (!json_array_size(c.changes) && !c.equal_counts && json_array_size(report_rows(report)))
        return fail("--compare: the two results have no figure in common");
    put_count(comparison, KEY_equal_counts, c.equal_counts);
    put_count(comparison, KEY_regressions, (uint64_t)c.regressions);
    return error_status() ? -1 : c.regressions;
}

static void print_change(const json_t *entry, int name_width, FILE *out)
{
    const struct column *column = column_find(get_text(entry, KEY_field));
    fprintf(out, "  %-*s", name_width, text_safe(get_text(entry, KEY_name)));
    if (column) {
        enum unit unit = column->role == ROLE_EXACT ? UNIT_COUNT : column->unit;
        double uncertainty = get_real(entry, KEY_uncertainty);
        fprintf(out, "  %-14s %11s -> %-11s %8s %-9s", column->name,
                column_text(unit, get_value(entry, KEY_before)),
                column_text(unit, get_value(entry, KEY_after)),
                has_value(entry, KEY_change)
                    ? label_format("%+.1f%%", 100 * get_real(entry, KEY_change)).text
                    : "",
                uncertainty > 0 ? label_format("+-%.1f%%", 100 * uncertainty).text : "");
    }
    fprintf(out, "  %s\n", get_text(entry, KEY_verdict));
}

void comparison_print(const json_t *report, FILE *out)
{
    const json_t *comparison = get_value(report, KEY_comparison),
                 *changes = get_value(comparison, KEY_changes);
    size_t width = 0, shown = 0, count = json_array_size(changes);
    if (!comparison)
        return;
    fprintf(out, "\nCompared with the result of %s:\n",
            text_safe(get_text(comparison, KEY_baseline_date)));
    EACH (difference, get_value(comparison, KEY_environment))
        fprintf(out, "  The environment differs: %s was %s and is now %s\n",
                text_safe(get_text(difference, KEY_name)), get_text(difference, KEY_before),
                get_text(difference, KEY_after));
    EACH (entry, changes)
        width = max_u64(width, min_u64(60, strlen(get_text(entry, KEY_name))));
    EACH (entry, changes)
        if (shown < CHANGES_SHOWN &&
            (count <= CHANGES_SHOWN || get_real(comparison, KEY_regressions) == 0 ||
             !strcmp(get_text(entry, KEY_verdict), "regression"))) {
            print_change(entry, (int)width, out);
            shown++;
        }
    if (shown < count)
        fprintf(out, "  ... and %zu more; --format json has them all\n", count - shown);
    if (get_real(comparison, KEY_equal_counts) > 0)
        fprintf(out, "  %s byte and call counts are unchanged.\n",
                label_count(get_real(comparison, KEY_equal_counts)).text);
    if (get_real(comparison, KEY_regressions) > 0)
        fprintf(out, "Regressions: %.0f\n", get_real(comparison, KEY_regressions));
    else
        fputs("No regression.\n", out);
}
