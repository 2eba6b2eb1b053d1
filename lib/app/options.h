/* The options that every tool has, and the parsing of a tool's command line. */
#ifndef APP_OPTIONS_H
#define APP_OPTIONS_H

#include "app/progress.h"
#include "report/document/document.h"

#include <argp.h>
#include <stdint.h>

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV };

/* A tool numbers its long options within these. */
#define FIRST_TOOL_KEY 0x200
#define LAST_TOOL_KEY 0x400

/* Paths point into argv, and are NULL unless given. */
struct options {
    unsigned format;        /* enum format */
    const enum key *fields; /* the columns of --fields, or NULL */
    enum key sort_key;      /* or KEY_NONE */
    enum sort_direction sort_direction;
    bool full;

    const char *save;
    const char *load;
    const char *plot;

    /* Both are --dir if it was given. */
    const char *dir;      /* for files whose storage is measured: "." */
    const char *work_dir; /* for any other scratch file: $TMPDIR */
    bool dir_given;

    const char *compare;
    double threshold_percent;
    bool threshold_given;

    uint64_t seed;
    enum verbosity verbosity;
    char **command; /* of a tool that wraps one */
};

/* The options so far that name a file, a folder or a dataset, whose rows call their value FILE,
 * DIR or PATH. A zeroed one is empty. */
struct given_names {
    struct given_name *latest; /* in the current arena */
};

/* Notes the option of `table` with that key, if it is such a one. A second name for it is bad
 * usage, since the first would be ignored, unless its row has "..." as in FILE... */
int options_note_name(struct given_names *given, const struct argp_option *table, int key,
                      const char *value);

struct sweep;
struct tool;

/* Returns -1 on bad usage, with no message recorded if getopt has printed one. `fields` goes into
 * the current arena. */
int options_parse(const struct tool *tool, void *state, int argc, char **argv,
                  struct options *options);

/* The same for a tool that has none of these options. */
int options_run_parser(const struct argp *argp, int argc, char **argv, unsigned flags, void *input);

/* Ends the parsing, and gives the current argument and all after it. */
char **options_take_command(struct argp_state *argp);

/* The path of --save, if another command could read the result from it later; or NULL. */
const char *options_saved_result(const struct options *options);

/* A sweep as a parameter of the report: an array of whole numbers, or nothing if it is empty. */
void put_sweep(json_t *object, enum key key, const struct sweep *sweep);

/* Takes the value of an option that names a file or folder. */
int options_path(const char *option, const char *text, const char **path);

/* Takes an argument that the tool has no use for: the second file of `--compare OLD NEW`, or an
 * error. */
int options_argument(struct options *options, const char *argument);

#endif
