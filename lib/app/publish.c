#include "app/publish.h"

#include "app/output.h"
#include "report/compare/compare.h"
#include "report/show/show.h"

#include <stdlib.h>
#include <unistd.h>

int publish_save(const json_t *report, const char *path)
{
    struct output output;

    if (output_open(&output, path) == 0 && saved_print(report, NULL, output.file))
        (void)fail_errno("cannot write '%s'", path);
    return output_close(&output);
}

/* Where the data of the figure being drawn goes. */
struct plot_data_file {
    const char *dir;
    struct output output;
};

static FILE *open_data(void *context, const char *name)
{
    struct plot_data_file *data = context;

    if (output_open(&data->output, text_format("%s/%s", data->dir, name)))
        return NULL;
    return data->output.file;
}

static int close_data(void *context)
{
    struct plot_data_file *data = context;
    return output_close(&data->output);
}

static void draw_figures(const struct tool *tool, const json_t *report, const char *dir,
                         FILE *script)
{
    struct plot_data_file data = {.dir = dir};
    const struct plot_sink sink = {
        .script = script,
        .open_data = open_data,
        .close_data = close_data,
        .context = &data,
    };

    struct plot plot;
    plot_start(&plot, &sink, tool->name);
    tool->plot(report, &plot);
    plot_finish(&plot);

    if (plot.figures == 0 && !error_status())
        progress_warn("this result has nothing to plot");
}

/* A gnuplot script and its data, each whole or not at all. */
static int plot_files_write(const struct tool *tool, const json_t *report, const char *dir)
{
    ARENA_SCOPE;
    struct output script;

    step_begin("writing plots to %s", dir);
    if (output_open(&script, text_format("%s/%s", dir, plot_script_name(tool->name))) == 0)
        draw_figures(tool, report, dir, script.file);
    return step_end(output_close(&script));
}

static int print_in_format(const struct tool *tool, const struct options *options,
                           const json_t *report, FILE *out)
{
    ARENA_SCOPE;
    const struct view view = {
        .fields = options->fields,
        .is_full = options->full || options->fields || options->sort_key != KEY_NONE,
    };

    switch (options->format) {
    case FORMAT_JSON:
        return saved_print(report, options->fields, out);
    case FORMAT_CSV:
        csv_print(report_rows(report), options->fields ? options->fields : tool->fields, out);
        return 0;
    default:
        tool->print(report, &view, out);
        comparison_print(report, out);
        return 0;
    }
}

/* The caller frees the text, even after a failure has been recorded. */
static char *print_to_memory(const struct tool *tool, const struct options *options,
                             const json_t *report, size_t *length)
{
    char *text = NULL;
    FILE *memory = open_memstream(&text, length);
    if (!memory) {
        error_out_of_memory();
        return NULL;
    }

    if (print_in_format(tool, options, report, memory) || ferror(memory))
        error_out_of_memory();
    if (fclose(memory) || !text)
        error_out_of_memory();
    return text;
}

static int write_all(int fd, const char *text, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, text + done, length - done));
        if (written <= 0)
            return fail_errno("cannot write the results");

        done += (size_t)written;
    }
    return 0;
}

/* Prints through memory, so that a failure on the way leaves no half table to be mistaken for a
 * result. */
static int print_report(const struct tool *tool, const struct options *options,
                        const json_t *report)
{
    size_t length = 0;
    char *text = print_to_memory(tool, options, report, &length);

    progress_erase();
    (void)fflush(stderr);

    bool command_has_stdout = tool->wraps_command && !options->load;
    int fd = command_has_stdout ? STDERR_FILENO : STDOUT_FILENO;
    int result = error_status() ? -1 : write_all(fd, text, length);
    free(text);
    return result;
}

int publish_report(const struct tool *tool, const struct options *options, json_t *report,
                   const json_t *baseline)
{
    if (options->save || options->format == FORMAT_JSON)
        report_complete(report, tool->fields);
    if (options->sort_key != KEY_NONE)
        rows_sort(report_rows(report), options->sort_key, options->sort_direction);
    if (error_status())
        return -1;

    if (options->save && publish_save(report, options->save))
        return -1;

    int regressions = 0;
    if (baseline)
        regressions =
            comparison_add(report, baseline, options->threshold_percent, options->threshold_given);
    if (regressions < 0)
        return -1;

    if (options->plot && plot_files_write(tool, report, options->plot))
        return -1;
    if (print_report(tool, options, report))
        return -1;

    EACH (warning, get_value(report, KEY_warnings))
        progress_warn(as_text(warning));

    /* CSV has no place for the comparison, but any verdict other than "no regression" must show. */
    bool is_unsettled = get_real(get_value(report, KEY_comparison), KEY_inconclusive) > 0;
    if ((regressions > 0 || is_unsettled) && options->format == FORMAT_CSV)
        comparison_print(report, stderr);
    return regressions > 0 ? STATUS_FLAGGED : STATUS_DONE;
}
