#include "h5rewrite/output/output.h"

#include <math.h>

#define MOST_DATASETS_SHOWN 25
#define MOST_NAMES_FOR_REASON 3
#define MOST_FILES_SHOWN 25
#define MOST_FILES_PLOTTED 12

static void print_rows(const json_t *report, const struct view *view, FILE *out)
{
    struct key_list usual = {0};
    key_list_add(&usual, KEYS(KEY_name));
    if (json_array_size(get_value(report, KEY_files)) > 1)
        key_list_add(&usual, KEYS(KEY_file));
    key_list_add(&usual,
                 KEYS(KEY_members, KEY_layout, KEY_chunk, KEY_filter, KEY_stored_bytes_before,
                      KEY_stored_bytes, KEY_elapsed_s, KEY_predicted_s));

    if (view->is_full) {
        table_print(report_rows(report), view->fields, usual.keys, ALL_ROWS, out);
        fputc('\n', out);
        return;
    }

    json_auto_t *rewritten = json_array();
    EACH (row, report_rows(report))
        if (has_text(row, KEY_action, ACTION_REWRITTEN))
            add_value(rewritten, row);
    if (json_array_size(rewritten) == 0)
        return;

    json_auto_t *folded = rows_fold(rewritten);
    rows_sort(folded, KEY_stored_bytes_before, DESCENDING);
    table_print(folded, NULL, usual.keys, MOST_DATASETS_SHOWN, out);
    fputc('\n', out);
}

/* `rows` are folded, and largest first. */
static void print_reason(const json_t *rows, const char *reason, FILE *out)
{
    ARENA_SCOPE;
    AUTO(names_free) struct names named = {0};
    const char *names = "";
    double datasets = 0, unnamed = 0, bytes = 0;

    EACH (row, rows) {
        if (!has_text(row, KEY_reason, reason))
            continue;

        const char *name = get_text(row, KEY_name);
        double members = fmax(1, get_real(row, KEY_members));
        datasets += members;
        bytes += get_real(row, KEY_stored_bytes_before);
        if (names_find(&named, name) >= 0)
            continue;
        if (named.count < MOST_NAMES_FOR_REASON && names_add(&named, name) >= 0)
            names = text_join(names, ", ", name);
        else
            unnamed += members;
    }

    if (unnamed > 0)
        names = text_format("%s and %s more", names, label_count(unnamed).text);
    text_put_folded(
        "",
        text_format("%s (%s%s):", names,
                    datasets > 1 ? text_format("%s datasets, ", label_count(datasets).text) : "",
                    label_bytes(bytes).text),
        out);
    text_put_folded("  ", reason, out);
}

/* What --auto did, or left, and why. */
static void print_reasons(const json_t *report, FILE *out)
{
    json_auto_t *explained = json_array();
    EACH (row, report_rows(report))
        if (has_value(row, KEY_reason))
            add_value(explained, row);

    json_auto_t *rows = rows_fold(explained);
    AUTO(names_free) struct names reasons = {0};
    rows_sort(rows, KEY_stored_bytes_before, DESCENDING);
    EACH (row, rows)
        (void)names_add(&reasons, get_text(row, KEY_reason));

    for (size_t i = 0; i < reasons.count; i++)
        print_reason(rows, reasons.texts[i], out);
    if (reasons.count > 0)
        fputc('\n', out);
}

static const char *size_phrase(const json_t *totals, const char *about)
{
    double before_bytes = get_real(totals, KEY_file_bytes_before);
    double after_bytes = get_real(totals, KEY_file_bytes);

    return text_format("%s%s, %.0f%% of the %s of %s", about, label_bytes(after_bytes).text,
                       100 * after_bytes / before_bytes, label_bytes(before_bytes).text,
                       get_text(totals, KEY_file));
}

/* Each sentence has a space before it. */
static const char *unchecked_text(const json_t *totals)
{
    const char *text = "";

    EACH (sentence, get_value(totals, KEY_unchecked))
        text = text_format("%s %s", text, as_text(sentence));
    return text;
}

static const char *forecast_text(const json_t *totals)
{
    double scratch_bytes = get_real(totals, KEY_scratch_bytes);

    return text_format(
        "%s would be %s. That would take about %s, %s of memory and %s scratch space.%s",
        get_text(totals, KEY_output), size_phrase(totals, "about "),
        label_seconds(get_real(totals, KEY_predicted_s)).text,
        label_bytes(get_real(totals, KEY_memory_bytes)).text,
        scratch_bytes > 0 ? text_format("%s of", label_bytes(scratch_bytes).text) : "no",
        unchecked_text(totals));
}

static const char *verdict_text(const json_t *totals)
{
    if (get_flag(totals, KEY_verified))
        return "Verified: it has the same values and structure.";
    if (!has_value(totals, KEY_check_s))
        return text_format("It was not verified.%s", unchecked_text(totals));
    return text_format("Keep the original: not all could be checked.%s The rest is the same.",
                       unchecked_text(totals));
}

static const char *outcome_text(const json_t *totals)
{
    return text_format("Wrote %s in %s: %s. %s", get_text(totals, KEY_output),
                       label_seconds(get_real(totals, KEY_elapsed_s)).text, size_phrase(totals, ""),
                       verdict_text(totals));
}

static void print_sums(const json_t *files, bool is_dry_run, FILE *out)
{
    double before_bytes = 0;
    double after_bytes = 0;
    double seconds = 0;

    EACH (totals, files) {
        before_bytes += get_real(totals, KEY_file_bytes_before);
        after_bytes += get_real(totals, KEY_file_bytes);
        seconds += get_real(totals, is_dry_run ? KEY_predicted_s : KEY_elapsed_s);
    }

    const char *about = is_dry_run ? "about " : "";
    fprintf(out, "All %s files: %s%s from %s, in %s%s.\n",
            label_count((double)json_array_size(files)).text, about, label_bytes(after_bytes).text,
            label_bytes(before_bytes).text, about, label_seconds(seconds).text);
}

void rewrite_print(const json_t *report, const struct view *view, FILE *out)
{
    const json_t *files = get_value(report, KEY_files);
    bool is_dry_run = get_flag(report_parameters(report), KEY_dry_run);
    size_t count = json_array_size(files);

    print_rows(report, view, out);
    print_reasons(report, out);
    for (size_t i = 0; i < (view->is_full ? count : min_u64(count, MOST_FILES_SHOWN)); i++) {
        const json_t *totals = json_array_get(files, i);
        text_put_folded("", is_dry_run ? forecast_text(totals) : outcome_text(totals), out);
    }

    if (count > 1)
        print_sums(files, is_dry_run, out);
    if (is_dry_run)
        fputs("Nothing was written.\n", out);
    findings_print(report, view, 0, out);
}

static void plot_sizes(struct plot *plot, const json_t *files, enum key key, const char *title,
                       double offset)
{
    plot_series(plot, title, "using 3:1:2:3:($1-0.18):($1+0.18) with boxxyerror");

    for (size_t i = 0; i < min_u64(json_array_size(files), MOST_FILES_PLOTTED); i++)
        plot_point(plot, "%g 0 %g", (double)i + offset,
                   get_real(json_array_get(files, i), key) / (double)MIB);
}

void rewrite_plot(const json_t *report, struct plot *plot)
{
    const double bar_offset = 0.2;
    const json_t *files = get_value(report, KEY_files);
    size_t count = min_u64(json_array_size(files), MOST_FILES_PLOTTED);
    bool is_dry_run = get_flag(report_parameters(report), KEY_dry_run);

    plot_figure(plot, "h5rewrite-sizes", "File sizes", is_dry_run ? "Estimated by a dry run" : "",
                "Size (MiB)", "");
    plot_bars(plot, count);
    for (size_t i = 0; i < count; i++)
        plot_tic(plot, "y", (double)i, get_text(json_array_get(files, i), KEY_file));

    plot_sizes(plot, files, KEY_file_bytes_before, "Before", -bar_offset);
    plot_sizes(plot, files, KEY_file_bytes, "After", bar_offset);
}
