#include "app/progress.h"

#include "base/text.h"
#include "gauge/gauge.h"

#include <math.h>
#include <stdarg.h>
#include <unistd.h>

#define REDRAW_NS 250000000U
#define ERASE_LINE "\r\033[K"
#define MAX_STEPS 8 /* deeper ones are counted, and not shown */
#define STEP_NAME_BYTES 256
#define STEP_NAME_BYTES_DRAWN 60 /* a line that wraps cannot be erased */
#define DETAIL_BYTES 2048

struct step {
    char name[STEP_NAME_BYTES];
    uint64_t begun_at;
};

static const char *tool_name = "h5gauge";
static enum verbosity level = QUIET;

static struct step steps[MAX_STEPS];
static size_t depth;

/* The line with the percentage. */
static bool may_draw;
static bool is_drawn;
static uint64_t drawn_at;

void progress_start(const char *tool, enum verbosity verbosity)
{
    tool_name = tool;
    level = verbosity;
    may_draw = verbosity != QUIET && isatty(STDERR_FILENO);
    drawn_at = gauge_tic();
}

bool progress_verbose(void)
{
    return level == VERBOSE;
}

void progress_erase(void)
{
    if (is_drawn)
        fputs(ERASE_LINE, stderr);
    is_drawn = false;
}

static void print_line(const char *prefix, const char *message)
{
    progress_erase();
    fprintf(stderr, "%s: %s", tool_name, prefix);
    text_put_safe(message, stderr);
    fputc('\n', stderr);
}

void progress_detail(const char *format, ...)
{
    if (level != VERBOSE)
        return;

    char message[DETAIL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    print_line("", message);
}

void progress_warn(const char *message)
{
    if (level != QUIET)
        print_line("warning: ", message);
}

void step_begin(const char *format, ...)
{
    depth++;
    if (depth > MAX_STEPS)
        return;

    struct step *step = &steps[depth - 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step->name, sizeof step->name, format, arguments);
    va_end(arguments);

    progress_detail("%s ...", step->name);
    step->begun_at = gauge_tic();
}

int step_end(int result)
{
    depth--;
    if (depth >= MAX_STEPS || level != VERBOSE)
        return result;

    const struct step *step = &steps[depth];
    double elapsed_s = (double)gauge_toc(step->begun_at) / NS_PER_S;
    progress_detail("%s: %s %s", step->name, result < 0 ? "failed after" : "done in",
                    label_seconds(elapsed_s).text);
    return result;
}

void progress_show(double fraction)
{
    if (!may_draw || depth == 0 || gauge_toc(drawn_at) < REDRAW_NS)
        return;

    const struct step *step = &steps[min_u64(depth, MAX_STEPS) - 1];
    fprintf(stderr, ERASE_LINE "%s: %3.0f%% ", tool_name, 100 * fmin(fraction, 1));
    text_put_safe(label_format("%.*s", STEP_NAME_BYTES_DRAWN, step->name).text, stderr);
    fflush(stderr);

    is_drawn = true;
    drawn_at = gauge_tic();
}
