/* The options that every tool has. */
#ifndef APP_OPTIONS_H
#define APP_OPTIONS_H

#include "app/progress.h"
#include "report/report.h"

#include <argp.h>
#include <stdint.h>

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV };

#define FIRST_TOOL_KEY 0x200 /* a tool numbers its long options from here */

struct options {
    unsigned format;        /* enum format */
    const enum key *fields; /* the columns of --fields, or NULL */
    enum key sort_key;      /* or KEY_NONE */
    enum sort_direction sort_direction;
    const char *save, *plot, *dir, *compare, *load;
    double threshold_percent;
    bool threshold_given;
    uint64_t seed;
    enum verbosity verbosity;
    char **command; /* of a tool that wraps one */
};

struct tool;
/* Returns -1 on bad usage, with no message recorded if getopt has printed one. */
int options_parse(const struct tool *tool, void *state, int argc, char **argv,
                  struct options *options);
/* Takes an argument that the tool has no use for: the second file of `--compare OLD NEW`, or an
 * error. */
int options_argument(struct options *options, const char *argument);

#endif
