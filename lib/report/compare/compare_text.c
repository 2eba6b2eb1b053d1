#include "report/compare/internal.h"

#include <math.h>
#include <string.h>

#define CHANGES_SHOWN 60
#define SITES_SHOWN 4
#define LEAST_SHOWN_SHARE 0.02 /* of the longer run */
#define MAX_PADDED_WIDTH 60    /* one very long name does not widen every line */

static void print_figures(const json_t *change, const struct column *column, int field_width,
                          FILE *out)
{
    /* Rounded to KiB, two exact counts that differ might read the same. */
    enum unit unit = column_is_tally(column) ? UNIT_COUNT : column->unit;

    const char *growth = "";
    if (has_value(change, KEY_change))
        growth = text_format("%+.1f%%", 100 * get_real(change, KEY_change));

    const char *uncertainty = "";
    if (get_real(change, KEY_uncertainty) > 0)
        uncertainty = text_format("+-%.1f%%", 100 * get_real(change, KEY_uncertainty));

    fprintf(out, "  %-*s %11s -> %-11s %8s %-9s", field_width, column->name,
            column_text(unit, get_value(change, KEY_before)),
            column_text(unit, get_value(change, KEY_after)), growth, uncertainty);
}

static void print_change(const json_t *change, int name_width, int field_width, FILE *out)
{
    const struct column *column = column_find(get_text(change, KEY_field));

    fprintf(out, "  %-*s", name_width, text_safe(get_text(change, KEY_name)));
    if (column)
        print_figures(change, column, field_width, out);
    fprintf(out, "  %s\n", get_text(change, KEY_verdict));
}

static void print_changes(const json_t *changes, bool has_regressions, FILE *out)
{
    size_t name_width = 0, field_width = 0;
    EACH (change, changes) {
        name_width = max_u64(name_width, strlen(get_text(change, KEY_name)));
        field_width = max_u64(field_width, strlen(get_text(change, KEY_field)));
    }
    name_width = min_u64(name_width, MAX_PADDED_WIDTH);

    size_t count = json_array_size(changes);
    bool only_regressions = has_regressions && count > CHANGES_SHOWN;
    size_t shown = 0;
    EACH (change, changes) {
        if (shown == CHANGES_SHOWN)
            break;
        if (only_regressions && !has_text(change, KEY_verdict, REGRESSION_VERDICT))
            continue;

        print_change(change, (int)name_width, (int)field_width, out);
        shown++;
    }

    if (shown < count)
        fprintf(out, "  ... and %zu more; --format json has them all\n", count - shown);
}

/* Noise goes either way alike, so it gives five losses in a row one time in 32. */
static void print_inconclusive(double count, FILE *out)
{
    text_put_folded(
        "Inconclusive: ",
        text_format("%s worse by more than the threshold, but by less than two runs can differ "
                    "anyway. To settle it, run the old and the new in turns five times, on a quiet "
                    "machine, and compare each pair: a real loss shows in all five.",
                    count == 1 ? "one figure is" : text_format("%.0f figures are", count)),
        out);
}

static void print_saving(const json_t *saving, const char *name, FILE *out)
{
    double saving_s = get_real(saving, KEY_saving_s);

    fprintf(out, "  %9s -> %-9s %9s %-5s  %s\n", label_seconds(get_real(saving, KEY_before_s)).text,
            label_seconds(get_real(saving, KEY_after_s)).text, label_seconds(fabs(saving_s)).text,
            saving_s < 0 ? "lost" : "saved", text_safe(name));
}

/* An edit moves lines. One that has only moved has saved nothing, and its old number may now be
 * another's. */
static bool sites_have_moved(const json_t *sites, double least_s)
{
    double gone_s = 0, new_s = 0;

    EACH (site, sites) {
        if (get_real(site, KEY_after_s) == 0)
            gone_s += get_real(site, KEY_before_s);
        if (get_real(site, KEY_before_s) == 0)
            new_s += get_real(site, KEY_after_s);
    }
    return gone_s >= least_s && new_s >= least_s;
}

static void print_sites(const json_t *sites, const char *where, double least_s, FILE *out)
{
    if (sites_have_moved(sites, least_s)) {
        fputs("  The lines that call HDF5 have moved, so they are not compared.\n", out);
        return;
    }

    size_t shown = 0;
    EACH (site, sites)
        if (fabs(get_real(site, KEY_saving_s)) >= least_s && shown++ < SITES_SHOWN)
            print_saving(site, text_format("%s %s", where, get_text(site, KEY_site)), out);
}

static double saving_inside_hdf5(const json_t *parts)
{
    double saving_s = 0;

    for (size_t i = 0; i < json_array_size(parts) && time_part_titles[i].key != KEY_wrapper_s; i++)
        saving_s += get_real(json_array_get(parts, i), KEY_saving_s);
    return saving_s;
}

static void print_savings(const json_t *comparison, FILE *out)
{
    double least_s = LEAST_SHOWN_SHARE *
                     fmax(get_real(comparison, KEY_before_s), get_real(comparison, KEY_after_s));

    /* A result from 1.1.0 has only the times that are summed over threads and processes. */
    bool by_clock = has_value(comparison, KEY_elapsed_parts);
    const json_t *parts = get_value(comparison, by_clock ? KEY_elapsed_parts : KEY_parts);

    print_saving(comparison, "in all", out);
    EACH (part, parts)
        if (fabs(get_real(part, KEY_saving_s)) >= least_s)
            print_saving(part, text_format("in %s", get_text(part, KEY_name)), out);

    print_sites(get_value(comparison, by_clock ? KEY_elapsed_sites : KEY_sites),
                by_clock ? "at" : "in HDF5 at", least_s, out);

    double inside_s = saving_inside_hdf5(parts);
    if (get_real(comparison, KEY_saving_s) <= -least_s && inside_s >= least_s)
        text_put_folded("  ",
                        text_format("HDF5 took %s less, and the loss is all outside it. Unless the "
                                    "change gave the program more to do, the machine was busier: "
                                    "run both again.",
                                    label_seconds(inside_s).text),
                        out);

    EACH (title, get_value(comparison, KEY_cured))
        fprintf(out, "  No longer found: %s\n", text_safe(as_text(title)));
}

/* A profile has a row for each of many functions, and most take next to no time. */
static bool is_worth_showing(const json_t *change, const json_t *comparison)
{
    if (get_flag(comparison, KEY_command_changed))
        return has_text(change, KEY_name, WHOLE_RUN);

    return !has_text(change, KEY_field, key_name(KEY_total_s)) ||
           !has_text(change, KEY_verdict, NOT_JUDGED_VERDICT);
}

void comparison_print(const json_t *report, FILE *out)
{
    const json_t *comparison = get_value(report, KEY_comparison);
    if (!comparison)
        return;

    ARENA_SCOPE;
    fprintf(out, "\nCompared with the result of %s:\n",
            text_safe(get_text(comparison, KEY_baseline_date)));
    EACH (difference, get_value(comparison, KEY_environment))
        fprintf(out, "  The environment differs: %s was %s and is now %s\n",
                text_safe(get_text(difference, KEY_name)), get_text(difference, KEY_before),
                get_text(difference, KEY_after));

    if (has_value(comparison, KEY_saving_s))
        print_savings(comparison, out);
    if (get_flag(comparison, KEY_command_changed) && !get_flag(comparison, KEY_command_failed))
        fputs("  The command differs, so only its elapsed time is judged:\n", out);

    json_auto_t *changes = json_array();
    EACH (change, get_value(comparison, KEY_changes))
        if (is_worth_showing(change, comparison))
            add_value(changes, change);

    double regressions = get_real(comparison, KEY_regressions);
    print_changes(changes, regressions > 0, out);

    double equal_counts = get_real(comparison, KEY_equal_counts);
    if (equal_counts > 0)
        fprintf(out, "  %s byte and call counts are unchanged.\n", label_count(equal_counts).text);

    double inconclusive = get_real(comparison, KEY_inconclusive);
    if (inconclusive > 0)
        print_inconclusive(inconclusive, out);

    if (regressions > 0)
        fprintf(out, "Regressions: %.0f\n", regressions);
    else if (inconclusive == 0)
        fputs("No regression.\n", out);

    if (get_flag(comparison, KEY_command_failed))
        fputs("But the command failed in one of the runs, so this proves nothing.\n", out);
}
