#include "app/plot_files.h"

#include "app/output.h"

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

int plot_files_write(const struct tool *tool, const json_t *report, const char *dir)
{
    ARENA_SCOPE;
    struct output script;

    step_begin("writing plots to %s", dir);
    if (output_open(&script, text_format("%s/%s", dir, plot_script_name(tool->name))) == 0)
        draw_figures(tool, report, dir, script.file);
    return step_end(output_close(&script));
}
