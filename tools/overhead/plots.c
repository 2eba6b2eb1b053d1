#include "show.h"

#include "report/columns.h"

#include <math.h>
#include <string.h>

#define MOST_BARS 20
#define OVERHEAD "Overhead (bytes per chunk)"

static void plot_pairs(struct plot *plot, const char *title, const json_t *pairs, const char *style)
{
    if (!json_array_size(pairs) || plot->series == MAX_SERIES)
        return;
    plot_series(plot, title, style);
    EACH (pair, pairs)
        plot_point(plot, "%g %g", json_number_value(json_array_get(pair, 0)),
                   json_number_value(json_array_get(pair, 1)));
}

static void plot_growth(const json_t *report, const json_t *rows, struct plot *plot)
{
    double top = 0;
    plot_figure(plot, "overhead-growth", "Overhead as the dataset grows", experiment_phrase(report),
                "Chunks written", OVERHEAD);
    EACH (row, rows) {
        /* Of many rows, the first fill order stands for each index. */
        if (json_array_size(rows) > 8 &&
            strcmp(get_text(row, KEY_name), get_text(json_array_get(rows, 0), KEY_name)) != 0)
            continue;
        plot_pairs(plot, row_title(row, rows), get_value(row, KEY_growth), "using 1:2 with lines");
        top = fmax(top, get_real(row, KEY_bytes_per_chunk));
    }
    plot_set(plot, "set xrange [0:*]\nset yrange [0:%g]", 2.2 * top);
}

/* A group of bars for each fill order, and a colour for each index. */
static void plot_indexes(const json_t *report, const json_t *rows, struct plot *plot)
{
    json_auto_t *indexes = json_object(), *styles = json_object();
    const char *index;
    json_t *same;
    EACH (row, rows) {
        json_array_append(put_named_array(indexes, get_text(row, KEY_index)), row);
        if (!json_object_get(styles, get_text(row, KEY_name)))
            put_named_real(styles, get_text(row, KEY_name), (double)json_object_size(styles));
    }
    plot_figure(plot, "overhead-index",
                text_format("Overhead by index and fill order, at %s chunks",
                            label_count(get_real(json_array_get(rows, 0), KEY_chunks)).text),
                experiment_phrase(report), "Fill order", OVERHEAD);
    double width = 0.8 / fmax(2, (double)json_object_size(indexes)),
           offset = -width * ((double)json_object_size(indexes) - 1) / 2;
    plot_set(plot,
             "set boxwidth %g\nset xrange [-0.6:%g]\nset yrange [0:*]\nset xtics () scale 0\nset "
             "grid noxtics",
             0.92 * width, (double)json_object_size(styles) - 0.4);
    json_object_foreach (styles, index, same)
        plot_tic(plot, "x", json_number_value(same), index);
    json_object_foreach (indexes, index, same) {
        plot_series(plot, index, "using 1:2 with boxes");
        EACH (row, same)
            plot_point(plot, "%g %g",
                       as_real(json_object_get(styles, get_text(row, KEY_name))) + offset,
                       get_real(row, KEY_bytes_per_chunk));
        offset += width;
    }
}

static void plot_experiments(const json_t *report, struct plot *plot)
{
    json_auto_t *rows = json_array();
    const char *style;
    json_t *curve;
    double most = 0;
    EACH (row, report_rows(report))
        most = fmax(most, get_real(row, KEY_chunks));
    EACH (row, report_rows(report))
        if (get_real(row, KEY_chunks) == most && has_value(row, KEY_bytes_per_chunk))
            json_array_append(rows, row);
    plot_growth(report, rows, plot);
    plot_indexes(report, rows, plot);
    plot_figure(plot, "overhead-ratio",
                text_format("Overhead against the split ratio: btree1, %s chunks",
                            label_count(fmin(1000, most)).text),
                text_format("HDF5 %s", get_text(report_environment(report), KEY_hdf5)),
                "Split ratio (left, middle and right alike)", OVERHEAD);
    plot_set(plot, "set xrange [-0.03:1.03]\nset logscale y");
    json_object_foreach (get_value(get_value(report, KEY_series), KEY_split_ratio), style, curve)
        plot_pairs(plot, style, curve, "using 1:2 with linespoints");
}

static void plot_files(const json_t *files, struct plot *plot)
{
    size_t count = min_u64(json_array_size(files), MOST_BARS);
    double from[MOST_BARS] = {0};
    plot_figure(plot, "overhead-bytes", "Where the bytes go",
                count < json_array_size(files) ? "the first files" : "", "Share of the file (%)",
                "");
    plot_bars(plot, count);
    plot_set(plot, "set xrange [0:100]");
    /* The last part comes twice: as free space, and as whatever else it is. */
    for (size_t part = 0; part <= FILE_PARTS; part++)
        for (size_t i = 0, drawn = 0; i < count; i++) {
            const json_t *totals = json_array_get(files, i);
            bool is_free = *get_text(totals, KEY_remainder) == 'f';
            double share = 100 * get_real(totals, file_parts[min_u64(part, FILE_PARTS - 1)].key) /
                           get_real(totals, KEY_file_bytes);
            if (part == 0)
                plot_tic(plot, "y", (double)i,
                         text_format("%s, %s", basename(get_text(totals, KEY_file)),
                                     has_value(totals, KEY_error)
                                         ? "unread"
                                         : label_bytes(get_real(totals, KEY_file_bytes)).text));
            if (!(share > 0) || (part >= FILE_PARTS - 1 && is_free != (part == FILE_PARTS - 1)))
                continue;
            if (!drawn++)
                plot_series(plot,
                            part < FILE_PARTS - 1 ? file_parts[part].title
                            : is_free             ? "free or lost space"
                                                  : "variable-length or unread",
                            label_format("%s linetype %c", PLOT_BARS, "153428"[part]).text);
            plot_point(plot, "%zu %g %g", i, from[i], from[i] + share);
            from[i] += share;
        }
}

void overhead_plot(const json_t *report, struct plot *plot)
{
    if (has_value(report, KEY_files))
        plot_files(get_value(report, KEY_files), plot);
    else
        plot_experiments(report, plot);
}
