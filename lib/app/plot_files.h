/* A report's plots as files: a gnuplot script and its data, each whole or not at all. */
#ifndef APP_PLOT_FILES_H
#define APP_PLOT_FILES_H

#include "app/tool.h"

int plot_files_write(const struct tool *tool, const json_t *report, const char *dir);

#endif
