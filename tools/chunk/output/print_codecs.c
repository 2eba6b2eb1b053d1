#include "chunk/output/internal.h"

#define BYTES_PER_MB 1e6

static const json_t *present_row(const json_t *report)
{
    return rows_find(report_rows(report), KEY_setting, key_name(KEY_present));
}

static void print_choice(const json_t *report, const json_t *choice, const char *opening, FILE *out)
{
    const json_t *row = rows_find(report_rows(report), KEY_name, get_text(choice, KEY_name));
    const json_t *present = present_row(report);

    const char *text = text_format(
        "%s %s: %s, %.0f%% of the present size, and %s times as fast on such storage. It is read "
        "by %s.",
        opening, get_text(row, KEY_name), label_bytes(get_real(row, KEY_stored_bytes)).text,
        100 * get_real(row, KEY_stored_bytes) / get_real(present, KEY_stored_bytes),
        label_factor(get_real(choice, KEY_speedup)).text, get_text(row, KEY_readable_by));

    text_put_folded("", text, out);
    snippet_print(get_text(choice, KEY_fix), out);
}

static void print_recommendation(const json_t *report, FILE *out)
{
    const json_t *advice = get_value(report, KEY_advice);
    fprintf(out, "\nAdvice, for data on storage of %s that is read %.0f times for each write:\n",
            label_rate(JUDGED_BYTES_PER_S).text, 1 / JUDGED_WRITES_PER_READ);

    if (has_value(advice, KEY_codec))
        print_choice(report, get_value(advice, KEY_codec), "Use", out);
    else if (has_value(present_row(report), KEY_skipped))
        fputs("None, since the present filters could not be timed here.\n", out);
    else
        text_put_folded("",
                        text_format("Keep %s: nothing that all its readers have is clearly better.",
                                    get_text(present_row(report), KEY_name)),
                        out);

    if (has_value(advice, KEY_plugin_codec))
        print_choice(report, get_value(advice, KEY_plugin_codec),
                     "Better, if every reader has the filter, is", out);
}

void print_codecs(const json_t *report, const struct view *view, FILE *out)
{
    const json_t *advice = get_value(report, KEY_advice);
    struct shape chunk = get_shape(advice, KEY_chunk);

    if (!view->fields)
        fprintf(out, "%s\nTried on up to %s of it in %s chunks, through HDF5 %s on one core\n",
                chunk_subtitle(report), label_bytes(get_real(advice, KEY_sample_bytes)).text,
                label_shape(&chunk, "x").text,
                text_safe(get_text(report_environment(report), KEY_hdf5)));
    table_print(report_rows(report), view->fields,
                KEYS(KEY_name, KEY_setting, KEY_compression_ratio, KEY_stored_bytes,
                     KEY_read_bytes_per_s, KEY_write_bytes_per_s, KEY_readable_by, KEY_skipped),
                ALL_ROWS, out);

    findings_print(report, view, 0, out);
    print_recommendation(report, out);
}

static void plot_speeds(const json_t *rows, enum key key, const char *title, const char *style,
                        struct plot *plot)
{
    size_t place = 0;

    plot_series(plot, title, style);
    EACH (row, rows)
        plot_point(plot, "%g %zu", get_real(row, key) / BYTES_PER_MB, place++);
}

/* A row for each codec keeps twenty names apart, as a scatter of labels would not. */
void plot_codecs(const json_t *report, struct plot *plot)
{
    json_auto_t *rows = json_array();
    EACH (row, report_rows(report))
        if (!has_value(row, KEY_skipped))
            add_value(rows, row);
    rows_sort(rows, KEY_compression_ratio, DESCENDING);
    if (json_array_size(rows) == 0)
        return;

    plot_figure(plot, "codecs", "Filters by compression ratio, and their speed",
                chunk_subtitle(report), "Plain data on one core (MB/s)", "");
    plot_bars(plot, json_array_size(rows));
    plot_set(plot, "set xrange [*:*]\nset logscale x\nset grid xtics ytics");

    size_t place = 0;
    EACH (row, rows)
        plot_tic(plot, "y", (double)place++,
                 text_format("%s%s   %s", row == present_row(report) ? "now: " : "",
                             get_text(row, KEY_name),
                             label_factor(get_real(row, KEY_compression_ratio)).text));

    plot_speeds(rows, KEY_read_bytes_per_s, "Read", "using 1:2 with points pointtype 7", plot);
    plot_speeds(rows, KEY_write_bytes_per_s, "Write", "using 1:2 with points pointtype 5", plot);
}
