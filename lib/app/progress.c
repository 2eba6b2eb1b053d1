#include "app/progress.h"

#include "base/text.h"
#include "gauge/gauge.h"

#include <stdarg.h>
#include <unistd.h>

#define REDRAW_NS 250000000U
#define MAX_STEPS 8

static const char *tool_name = "h5gauge";
static enum verbosity level = QUIET;
static bool terminal, drawn;
static uint64_t drawn_at;

static struct step {
    char name[256];
    uint64_t begun;
} steps[MAX_STEPS];

static size_t depth;

void progress_start(const char *tool, enum verbosity verbosity)
{
    tool_name = tool;
    level = verbosity;
    terminal = verbosity != QUIET && isatty(STDERR_FILENO);
    drawn_at = gauge_tic();
}

bool progress_verbose(void)
{
    return level == VERBOSE;
}

void progress_erase(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
}

static void say(const char *kind, const char *message)
{
    progress_erase();
    fprintf(stderr, "%s: %s", tool_name, kind);
    text_put_safe(message, stderr);
    fputc('\n', stderr);
}

void progress_detail(const char *format, ...)
{
    char message[2048];
    if (level != VERBOSE)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say("", message);
}

void progress_warn(const char *message)
{
    if (level != QUIET)
        say("warning: ", message);
}

void step_begin(const char *format, ...)
{
    if (depth++ >= MAX_STEPS)
        return;
    struct step *step = &steps[depth - 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step->name, sizeof step->name, format, arguments);
    va_end(arguments);
    progress_detail("%s ...", step->name);
    step->begun = gauge_tic();
}

int step_end(int result)
{
    if (--depth < MAX_STEPS && level == VERBOSE)
        progress_detail("%s: %s %s", steps[depth].name, result < 0 ? "failed after" : "done in",
                        label_seconds((double)gauge_toc(steps[depth].begun) / 1e9).text);
    return result;
}

void progress_show(double fraction)
{
    if (!terminal || !depth || gauge_toc(drawn_at) < REDRAW_NS)
        return;
    fprintf(stderr, "\r\033[K%s: %3.0f%% ", tool_name, 100 * (fraction < 1 ? fraction : 1));
    text_put_safe(label_format("%.60s", steps[min_u64(depth, MAX_STEPS) - 1].name).text, stderr);
    fflush(stderr);
    drawn = true;
    drawn_at = gauge_tic();
}
