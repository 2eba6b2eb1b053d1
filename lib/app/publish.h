/* What becomes of a finished report: it is sorted, saved, compared, plotted and printed. */
#ifndef APP_PUBLISH_H
#define APP_PUBLISH_H

#include "app/tool.h"

/* `baseline` may be NULL. Returns STATUS_FLAGGED on a regression, STATUS_DONE or -1. */
int publish_report(const struct tool *tool, const struct options *options, json_t *report,
                   const json_t *baseline);

/* Writes it as --save does. */
int publish_save(const json_t *report, const char *path);

#endif
