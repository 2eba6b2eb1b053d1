#include "overhead/output/internal.h"

#include "base/names.h"

#include <math.h>
#include <string.h>

#define OVERHEAD_LABEL "Overhead (bytes per chunk)"

#define MAX_GROWTH_ROWS 8   /* as many as there are colours */
#define GROWTH_HEADROOM 2.2 /* times the largest final overhead; the first points lie far above */

/* Groups of bars are one unit apart. */
#define GROUP_WIDTH 0.8
#define MIN_BARS_PER_GROUP 2 /* a lone bar is no wider than one of two */
#define BAR_SHARE 0.92       /* of its place in the group; the rest is a gap */
#define GROUP_MARGIN 0.6     /* from the middle of an outer group to the edge */

#define MAX_FILE_BARS 20

/* Line types, as plot_start defines them. */
enum colour {
    BLUE = 1,
    VERMILION = 2,
    GREEN = 3,
    PINK = 4,
    ORANGE = 5,
    SKY_BLUE = 6,
    BLACK = 7,
    GREY = 8
};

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
    bool many = json_array_size(rows) > MAX_GROWTH_ROWS;
    const char *first_order = get_text(json_array_get(rows, 0), KEY_name);
    double most_bytes = 0;

    plot_figure(plot, "overhead-growth", "Overhead as the dataset grows", experiment_phrase(report),
                "Chunks written", OVERHEAD_LABEL);

    EACH (row, rows) {
        /* Of many rows, the first fill order stands for each index. */
        if (many && !has_text(row, KEY_name, first_order))
            continue;

        plot_pairs(plot, row_title(row, rows), get_value(row, KEY_growth), "using 1:2 with lines");
        most_bytes = fmax(most_bytes, get_real(row, KEY_bytes_per_chunk));
    }

    plot_set(plot, "set xrange [0:*]");
    plot_set(plot, "set yrange [0:%g]", GROWTH_HEADROOM * most_bytes);
}

/* A group of bars for each fill order, and a colour for each index. */
static void plot_index_bars(const json_t *rows, const struct names *orders,
                            const struct names *indexes, struct plot *plot)
{
    double width = GROUP_WIDTH / fmax(MIN_BARS_PER_GROUP, (double)indexes->count);

    plot_set(plot, "set boxwidth %g", BAR_SHARE * width);
    plot_set(plot, "set xrange [%g:%g]", -GROUP_MARGIN, (double)orders->count - 1 + GROUP_MARGIN);
    plot_set(plot, "set yrange [0:*]");
    plot_set(plot, "set xtics () scale 0");
    plot_set(plot, "set grid noxtics");
    for (size_t i = 0; i < orders->count; i++)
        plot_tic(plot, "x", (double)i, orders->texts[i]);

    double offset = -width * ((double)indexes->count - 1) / 2;
    for (size_t i = 0; i < indexes->count; i++) {
        plot_series(plot, indexes->texts[i], "using 1:2 with boxes");

        EACH (row, rows) {
            if (!has_text(row, KEY_index, indexes->texts[i]))
                continue;

            double group = (double)names_find(orders, get_text(row, KEY_name));
            plot_point(plot, "%g %g", group + offset, get_real(row, KEY_bytes_per_chunk));
        }
        offset += width;
    }
}

static void plot_indexes(const json_t *report, const json_t *rows, struct plot *plot)
{
    double chunks = get_real(json_array_get(rows, 0), KEY_chunks);
    const char *title =
        text_format("Overhead by index and fill order, at %s chunks", label_count(chunks).text);
    plot_figure(plot, "overhead-index", title, experiment_phrase(report), "Fill order",
                OVERHEAD_LABEL);

    AUTO(names_free) struct names orders = {0};
    AUTO(names_free) struct names indexes = {0};
    EACH (row, rows)
        if (names_add(&orders, get_text(row, KEY_name)) < 0 ||
            names_add(&indexes, get_text(row, KEY_index)) < 0)
            return;
    plot_index_bars(rows, &orders, &indexes, plot);
}

static void plot_split_curves(const json_t *report, double most_chunks, struct plot *plot)
{
    double chunks = fmin(SPLIT_CURVE_MAX_CHUNKS, most_chunks);
    const char *title = text_format("Overhead against the split ratio: btree1, %s chunks",
                                    label_count(chunks).text);
    const char *subtitle = text_format("HDF5 %s", get_text(report_environment(report), KEY_hdf5));

    plot_figure(plot, "overhead-ratio", title, subtitle,
                "Split ratio (left, middle and right alike)", OVERHEAD_LABEL);
    plot_set(plot, "set xrange [-0.03:1.03]");
    plot_set(plot, "set logscale y");

    json_t *curves = get_value(get_value(report, KEY_series), KEY_split_ratio);
    const char *order;
    json_t *pairs;
    json_object_foreach (curves, order, pairs)
        plot_pairs(plot, order, pairs, "using 1:2 with linespoints");
}

/* Of a sweep over the number of chunks, only the largest experiments are drawn. */
static void plot_experiments(const json_t *report, struct plot *plot)
{
    double most_chunks = 0;
    EACH (row, report_rows(report))
        most_chunks = fmax(most_chunks, get_real(row, KEY_chunks));

    json_auto_t *largest = json_array();
    EACH (row, report_rows(report))
        if (get_real(row, KEY_chunks) == most_chunks && has_value(row, KEY_bytes_per_chunk))
            add_value(largest, row);

    plot_growth(report, largest, plot);
    plot_indexes(report, largest, plot);
    plot_split_curves(report, most_chunks, plot);
}

/* A bar for each file, which grows by a segment for each category of its bytes. */
struct file_bars {
    const json_t *files;
    size_t count;
    double end_percent[MAX_FILE_BARS];
};

/* A category that no file has stays out of the legend. */
static void plot_category(struct file_bars *bars, size_t category, struct plot *plot)
{
    static const enum colour colours[BYTE_CATEGORIES] = {
        [BYTES_DATA] = BLUE,       [BYTES_INDEX] = ORANGE,     [BYTES_METADATA] = GREEN,
        [BYTES_USER_BLOCK] = PINK, [BYTES_PADDING] = SKY_BLUE, [BYTES_HEAP] = GREY,
        [BYTES_FREE] = VERMILION,  [BYTES_PAGED] = VERMILION,  [BYTES_UNSORTED] = BLACK,
    };

    bool started = false;

    for (size_t i = 0; i < bars->count; i++) {
        const json_t *totals = json_array_get(bars->files, i);
        struct byte_share shares[BYTE_CATEGORIES];
        file_byte_shares(totals, shares);

        double percent = 100 * shares[category].bytes / get_real(totals, KEY_file_bytes);
        if (isnan(percent) || percent <= 0)
            continue;

        if (!started)
            plot_series(plot, shares[category].title,
                        label_format("%s linetype %d", PLOT_BARS, (int)colours[category]).text);
        started = true;

        plot_point(plot, "%zu %g %g", i, bars->end_percent[i], bars->end_percent[i] + percent);
        bars->end_percent[i] += percent;
    }
}

static const char *file_title(const json_t *totals)
{
    const char *name = basename(get_text(totals, KEY_file));

    if (has_value(totals, KEY_error))
        return text_format("%s, unread", name);
    return text_format("%s, %s", name, label_bytes(get_real(totals, KEY_file_bytes)).text);
}

static void plot_audit(const json_t *files, struct plot *plot)
{
    size_t count = json_array_size(files);
    struct file_bars bars = {.files = files, .count = min_u64(count, MAX_FILE_BARS)};

    plot_figure(plot, "overhead-bytes", "Where the bytes go",
                bars.count < count ? "the first files" : "", "Share of the file (%)", "");
    plot_bars(plot, bars.count);
    plot_set(plot, "set xrange [0:100]");
    for (size_t i = 0; i < bars.count; i++)
        plot_tic(plot, "y", (double)i, file_title(json_array_get(files, i)));

    for (size_t category = 0; category < BYTE_CATEGORIES; category++)
        plot_category(&bars, category, plot);
}

/* Each bar lies within that of the group above it. */
static void plot_places(const json_t *report, struct plot *plot)
{
    const json_t *totals = largest_file(report);
    struct largest_places places;
    largest_places_find(report, totals, &places);
    if (places.count == 0)
        return;

    plot_figure(plot, "overhead-groups", "The largest groups and datasets", file_title(totals),
                "Share of the file (%)", "");
    plot_bars(plot, places.count);
    plot_set(plot, "set xrange [0:100]");
    for (size_t i = 0; i < places.count; i++)
        plot_tic(plot, "y", (double)i, places.items[i].name);

    double percent_per_byte = 100 / get_real(totals, KEY_file_bytes);
    for (int is_group = 1; is_group >= 0; is_group--) {
        bool started = false;

        for (const struct place *place = places.items; place < places.items + places.count;
             place++) {
            if (place->is_group != is_group)
                continue;
            if (!started)
                plot_series(
                    plot, is_group ? "groups" : "datasets",
                    label_format("%s linetype %d", PLOT_BARS, is_group ? SKY_BLUE : BLUE).text);
            started = true;

            plot_point(plot, "%td %g %g", place - places.items,
                       percent_per_byte * place->start_bytes,
                       percent_per_byte * (place->start_bytes + place->bytes));
        }
    }
}

void overhead_plot(const json_t *report, struct plot *plot)
{
    if (has_value(report, KEY_files)) {
        plot_audit(get_value(report, KEY_files), plot);
        plot_places(report, plot);
    } else if (has_text(report_parameters(report), KEY_test, TEST_OBJECTS)) {
        objects_plot(report, plot);
    } else {
        plot_experiments(report, plot);
    }
}
