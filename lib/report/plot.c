#include "report/plot.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* `here` is the script's own folder, so that it runs from anywhere. The colours are Okabe and
 * Ito's. */
static const char preamble[] =
    "# On a display the plots open in windows. Without one they are written beside this script as "
    "SVG;\n"
    "# gnuplot -e \"format='png'\" (or pdf, ps, svg) chooses the format.\n"
    "here = (exists('ARG0') && strstrt(ARG0, '/') > 0) ? ARG0 : ''\n"
    "while (here ne '' && here[strlen(here):strlen(here)] ne '/') { here = here[1:strlen(here)-1] "
    "}\n"
    "here = (here[1:1] eq '/') ? here : './' . here\n"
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
    "if (kind eq 'svg') { set terminal svg size 760,480 dynamic noenhanced font 'sans-serif,13' "
    "background "
    "'white' }\n"
    "if (kind eq 'png') { set terminal pngcairo size 1520,960 noenhanced font 'sans,10' fontscale "
    "2 "
    "linewidth 2 pointscale 2 }\n"
    "if (kind eq 'pdf') { set terminal pdfcairo size 6.3in,4in noenhanced font 'sans,12' }\n"
    "if (kind eq 'ps') { set terminal postscript landscape color noenhanced font 'Helvetica,14' }\n"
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
    "set rmargin at screen 0.95\n";

const char *plot_quote(const char *text)
{
    /* Nothing is expanded between single quotes. gnuplot misreads a doubled one in places, and
     * takes a backslash before the last as an escape when it looks for backquotes, so both get
     * look-alikes. */
    const char *quoted = "", *at = text_safe(text);
    for (size_t plain; *at; at += plain + (at[plain] != '\0')) {
        plain = strcspn(at, "'\\");
        quoted = text_format("%s%.*s%s", quoted, (int)plain, at,
                             !at[plain]          ? ""
                             : at[plain] == '\'' ? "\u2019"
                                                 : "\u2216");
    }
    return text_format("'%s'", quoted);
}

const char *plot_script_name(const char *tool)
{
    return strcmp(tool, "chunk") ? text_format("x-%s.gnuplot", tool) : "x-gnuplot";
}

void plot_start(struct plot *plot, const struct plot_sink *sink, const char *tool)
{
    *plot = (struct plot){.sink = sink};
    fprintf(sink->script, "# Plots of h5gauge's %s.\n%s", tool, preamble);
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
             "if (kind eq 'screen') { eval 'set terminal ' . screen . ' %u noenhanced' } else { "
             "set output "
             "here . 'x-%s.' . kind }",
             plot->figures++, plot->name);
    plot_set(plot, "plot %s\nunset output", plot->command);
}

void plot_finish(struct plot *plot)
{
    finish_figure(plot);
    plot_set(plot, "\nif (kind ne 'screen') { set terminal pop }%s",
             plot->figures ? " else { pause mouse close }" : "");
}

/* Keeps the end of a long text, where a path has its name. */
static const char *shortened(const char *text, size_t most)
{
    if (strlen(text) <= most)
        return text;
    for (text += strlen(text) - most + 3; (*text & 0xc0) == 0x80;)
        text++;
    return text_format("...%s", text);
}

void plot_figure(struct plot *plot, const char *name, const char *title, const char *subtitle,
                 const char *x_label, const char *y_label)
{
    finish_figure(plot);
    plot->name = text_format("%s", name);
    plot->command = "";
    plot->series = 0;
    plot_set(plot, "\n%sset tmargin 4", figure_style);
    plot_set(plot, "set label 1 %s at screen 0.5,0.955 center", plot_quote(shortened(title, 90)));
    plot_set(plot, "set label 2 %s at screen 0.5,0.91 center textcolor rgb '#555555'",
             plot_quote(shortened(subtitle, 96)));
    plot_set(plot, "set xlabel %s\nset ylabel %s", plot_quote(x_label), plot_quote(y_label));
}

static void put_line(FILE *file, const char *format, va_list arguments)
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
    put_line(plot->sink->script, format, arguments);
    va_end(arguments);
}

void plot_point(struct plot *plot, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(plot->data, format, arguments);
    va_end(arguments);
}

static void draw(struct plot *plot, const char *title, const char *style)
{
    plot->command = text_join(
        plot->command, ", \\\n     ",
        text_format("here . 'x-%s.dat' index %u %s %s", plot->name, plot->series - 1, style,
                    title ? text_format("title %s", plot_quote(shortened(title, 48))) : "notitle"));
}

void plot_series(struct plot *plot, const char *title, const char *style)
{
    if (error_status())
        return;
    if (plot->data)
        fputs("\n\n", plot->data);
    else
        plot->data =
            plot->sink->open_data(plot->sink->context, text_format("x-%s.dat", plot->name));
    if (!plot->data)
        return;
    plot->series++;
    draw(plot, title,
         strstr(style, "linetype") || strstr(style, "image")
             ? style
             : text_format("%s linetype %u", style, plot->series));
}

void plot_again(struct plot *plot, const char *style)
{
    draw(plot, NULL, style);
}

void plot_bars(struct plot *plot, size_t count)
{
    plot_set(plot,
             "set yrange [%g:-0.6]\nset xrange [0:*]\nset ytics () scale 0\nset grid noytics\nset "
             "lmargin at "
             "screen 0.28",
             (double)count - 0.4);
}

void plot_tic(struct plot *plot, const char *axis, double place, const char *name)
{
    /* A tic's label is also a format. */
    const char *label = "";
    for (const char *at = shortened(name, 26); *at; at++)
        label = text_format(*at == '%' ? "%s%c%%" : "%s%c", label, *at);
    plot_set(plot, "set %stics add (%s %g)", axis, plot_quote(label), place);
}

void plot_byte_axis(struct plot *plot, const char *axis, double least, double most)
{
    int first = (int)floor(log2(fmax(1, least))), last = (int)ceil(log2(fmin(fmax(1, most), 1e18)));
    plot_set(plot, "set logscale %s 2\nset %srange [%g:%g]\nset %stics ()", axis, axis,
             ldexp(0.8, first), ldexp(1.25, last), axis);
    for (int power = first; power <= last; power += 1 + (last - first) / 8)
        plot_set(plot, "set %stics add ('%s' %.0f.)", axis, label_bytes(ldexp(1, power)).text,
                 ldexp(1, power));
}
