/* What a run says on stderr while it works. Call none of this inside a timed region. */
#ifndef APP_PROGRESS_H
#define APP_PROGRESS_H

#include "base/error.h"

enum verbosity { QUIET = -1, NORMAL, VERBOSE };

/* Until this is called, nothing is printed. `tool` starts each line, and is not copied. */
void progress_start(const char *tool, enum verbosity verbosity);

bool progress_verbose(void);

/* Under --verbose, a step is named when it begins and timed when it ends. Steps nest. */
void step_begin(const char *format, ...) PRINTF_LIKE(1);

/* Returns `result`, so that `return step_end(work())` reads well. */
int step_end(int result);

/* Shows how far the innermost step is, on a terminal, a few times a second. */
void progress_show(double fraction);

/* Takes that off the terminal, before something else is printed. */
void progress_erase(void);

/* A line under --verbose. */
void progress_detail(const char *format, ...) PRINTF_LIKE(1);

/* A line unless --quiet. */
void progress_warn(const char *message);

#endif
