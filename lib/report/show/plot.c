#include "report/show/show.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* The bytes of text that fit each place in a figure. */
#define TITLE_BYTES 90
#define SUBTITLE_BYTES 96
#define LEGEND_BYTES 48
#define TIC_BYTES 26

#define ELLIPSIS "..."
#define BYTE_AXIS_STEPS 8 /* at most, between its tics */
#define BYTE_AXIS_END 1e18
#define BYTE_AXIS_MARGIN 1.25 /* a factor, at each end */

/* `here` is the script's own folder, so that it runs from anywhere. */
static const char script_start[] =
    "# On a display the plots open in windows. "
    "Without one they are written beside this script as SVG;\n"
    "# gnuplot -e \"format='png'\" (or pdf, ps, svg) chooses the format.\n"
    "here = (exists('ARG0') && strstrt(ARG0, '/') > 0) ? ARG0 : ''\n"
    "while (here ne '' && here[strlen(here):strlen(here)] ne '/') "
    "{ here = here[1:strlen(here)-1] }\n"
    "here = (here[1:1] eq '/') ? here : './' . here\n";

/* `kind` is the format, or 'screen'. */
static const char terminal_choice[] =
    "screen = GPVAL_TERM\n"
    "kind = exists('format') ? format : 'svg'\n"
    "if (!exists('format') && strstrt(' qt wxt x11 ', ' ' . screen . ' ') > 0) {\n"
    "    if (system('echo \"$DISPLAY$WAYLAND_DISPLAY\"') ne '') { kind = 'screen' }\n"
    "}\n"
    "if (strstrt(' screen svg png pdf ps ', ' ' . kind . ' ') == 0) {\n"
    "    print 'format must be svg, png, pdf or ps'\n"
    "    exit status 2\n"
    "}\n"
    "set terminal push\n"
    "set encoding utf8\n"
    "if (kind eq 'svg') { set terminal svg size 760,480 dynamic noenhanced "
    "font 'sans-serif,13' background 'white' }\n"
    "if (kind eq 'png') { set terminal pngcairo size 1520,960 noenhanced "
    "font 'sans,10' fontscale 2 linewidth 2 pointscale 2 }\n"
    "if (kind eq 'pdf') { set terminal pdfcairo size 6.3in,4in noenhanced font 'sans,12' }\n"
    "if (kind eq 'ps') { set terminal postscript landscape color noenhanced "
    "font 'Helvetica,14' }\n";

/* The colours are Okabe and Ito's. */
static const char line_types[] =
    "colours = '#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #999999'\n"
    "do for [i=1:24] {\n"
    "    dash = (i-1)/8 + 1\n"
    "    set linetype i linecolor rgb word(colours, (i-1)%8+1) linewidth 2 dashtype dash \\\n"
    "        pointtype int(word('7 5 9 13 11 6 4 8', (i-1)%8+1)) pointsize 0.7\n"
    "}\n";

static const char figure_style[] =
    "reset\n"
    "set border 3 linewidth 1 linecolor rgb '#444444'\n"
    "set tics nomirror out\n"
    "set grid back linetype 1 linewidth 0.5 linecolor rgb '#dddddd'\n"
    "set key below Left reverse samplen 2 height 0.7\n"
    "set style fill solid 0.9 noborder\n"
    "set pointintervalbox 0\n" /* or gnuplot 6 blanks the middle of error bars */
    "set rmargin at screen 0.95\n"
    "set tmargin 4";

static const char *replace_all(const char *text, char byte, const char *replacement)
{
    const char *done = "";

    for (const char *at = strchr(text, byte); at; at = strchr(text, byte)) {
        done = text_format("%s%.*s%s", done, (int)(at - text), text, replacement);
        text = at + 1;
    }
    return *done ? text_format("%s%s", done, text) : text;
}

/* A gnuplot string in which nothing is expanded. */
static const char *plot_quote(const char *text)
{
    /* Nothing is expanded between single quotes. gnuplot misreads a doubled one in places, and
     * takes a backslash before the last as an escape when it looks for backquotes, so both get
     * look-alikes. */
    text = replace_all(text_safe(text), '\'', "\u2019");
    text = replace_all(text, '\\', "\u2216");
    return text_format("'%s'", text);
}

static bool continues_utf8_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Keeps the end of a long text, where a path has its name. */
static const char *shortened(const char *text, size_t most_bytes)
{
    size_t length = strlen(text);
    if (length <= most_bytes)
        return text;

    const char *end = text + length - (most_bytes - strlen(ELLIPSIS));
    while (continues_utf8_character(*end))
        end++;
    return text_format(ELLIPSIS "%s", end);
}

static void write_line(FILE *file, const char *format, va_list arguments)
{
    if (!file)
        return;

    vfprintf(file, format, arguments);
    fputc('\n', file);
}

void plot_set(struct plot *plot, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(plot->sink->script, format, arguments);
    va_end(arguments);
}

void plot_point(struct plot *plot, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(plot->data, format, arguments);
    va_end(arguments);
}

const char *plot_script_name(const char *tool)
{
    /* The classic chunk test's name for it. */
    if (strcmp(tool, "chunk") == 0)
        return "x-gnuplot";

    return text_format("x-%s.gnuplot", tool);
}

void plot_start(struct plot *plot, const struct plot_sink *sink, const char *tool)
{
    *plot = (struct plot){.sink = sink, .name = "", .command = ""};
    fprintf(sink->script, "# Plots of h5gauge's %s.\n%s%s%s", tool, script_start, terminal_choice,
            line_types);
}

static void finish_figure(struct plot *plot)
{
    if (!plot->data)
        return;

    fputc('\n', plot->data);
    plot->data = NULL;
    if (plot->sink->close_data(plot->sink->context))
        return;

    plot_set(plot,
             "if (kind eq 'screen') { eval 'set terminal ' . screen . ' %u noenhanced' } "
             "else { set output here . 'x-%s.' . kind }",
             plot->figures, plot->name);
    plot_set(plot, "plot %s", plot->command);
    plot_set(plot, "unset output");
    plot->figures++;
}

void plot_finish(struct plot *plot)
{
    finish_figure(plot);
    plot_set(plot, "\nif (kind ne 'screen') { set terminal pop }%s",
             plot->figures > 0 ? " else { pause mouse close }" : "");
    arena_free(&plot->arena);
}

void plot_figure(struct plot *plot, const char *name, const char *title, const char *subtitle,
                 const char *x_label, const char *y_label)
{
    ARENA_SCOPE;
    finish_figure(plot);

    arena_free(&plot->arena);
    plot->name = arena_text(&plot->arena, name);
    plot->command = "";
    plot->series = 0;

    plot_set(plot, "\n%s", figure_style);
    plot_set(plot, "set label 1 %s at screen 0.5,0.955 center",
             plot_quote(shortened(title, TITLE_BYTES)));
    plot_set(plot, "set label 2 %s at screen 0.5,0.91 center textcolor rgb '#555555'",
             plot_quote(shortened(subtitle, SUBTITLE_BYTES)));
    plot_set(plot, "set xlabel %s", plot_quote(x_label));
    plot_set(plot, "set ylabel %s", plot_quote(y_label));
}

/* Adds the current block of data to the figure's "plot" command. */
static void draw_block(struct plot *plot, const char *title, const char *style)
{
    ARENA_SCOPE;
    const char *legend = "notitle";
    if (title)
        legend = text_format("title %s", plot_quote(shortened(title, LEGEND_BYTES)));

    const char *block = text_format("here . 'x-%s.dat' index %u %s %s", plot->name,
                                    plot->series - 1, style, legend);
    plot->command = arena_text(&plot->arena, text_join(plot->command, ", \\\n     ", block));
}

void plot_series(struct plot *plot, const char *title, const char *style)
{
    ARENA_SCOPE;
    if (error_status())
        return;

    if (plot->data)
        fputs("\n\n", plot->data); /* gnuplot's mark between blocks */
    else
        plot->data =
            plot->sink->open_data(plot->sink->context, text_format("x-%s.dat", plot->name));
    if (!plot->data)
        return;

    plot->series++;
    bool has_own_colours = strstr(style, "linetype") || strstr(style, "image");
    if (!has_own_colours)
        style = text_format("%s linetype %u", style, plot->series);
    draw_block(plot, title, style);
}

void plot_again(struct plot *plot, const char *style)
{
    draw_block(plot, NULL, style);
}

void plot_tic(struct plot *plot, const char *axis, double place, const char *name)
{
    ARENA_SCOPE;

    /* A tic's label is also a format. */
    const char *label = replace_all(shortened(name, TIC_BYTES), '%', "%%");
    plot_set(plot, "set %stics add (%s %g)", axis, plot_quote(label), place);
}

void plot_bars(struct plot *plot, size_t count)
{
    const double margin = 0.6; /* beyond the middle of the first bar and the last, in bars */

    plot_set(plot, "set yrange [%g:%g]", (double)count - 1 + margin, -margin);
    plot_set(plot, "set xrange [0:*]");
    plot_set(plot, "set ytics () scale 0");
    plot_set(plot, "set grid noytics");
    plot_set(plot, "set lmargin at screen 0.28");
}

void plot_byte_axis(struct plot *plot, const char *axis, double least, double most)
{
    int first_power = (int)floor(log2(fmax(1, least)));
    int last_power = (int)ceil(log2(fmin(fmax(1, most), BYTE_AXIS_END)));

    plot_set(plot, "set logscale %s 2", axis);
    plot_set(plot, "set %srange [%g:%g]", axis, ldexp(1 / BYTE_AXIS_MARGIN, first_power),
             ldexp(BYTE_AXIS_MARGIN, last_power));
    plot_set(plot, "set %stics ()", axis);

    int step = 1 + (last_power - first_power) / BYTE_AXIS_STEPS;
    for (int power = first_power; power <= last_power; power += step) {
        double bytes = ldexp(1, power);
        plot_set(plot, "set %stics add ('%s' %.0f.)", axis, label_bytes(bytes).text, bytes);
    }
}
