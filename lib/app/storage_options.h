/* The options --latency, --bandwidth and --storage, which describe the storage to predict for. */
#ifndef APP_STORAGE_OPTIONS_H
#define APP_STORAGE_OPTIONS_H

#include "access/storage.h"
#include "app/options.h"

/* Above any tool's own. */
enum { OPTION_LATENCY = LAST_TOOL_KEY - 3, OPTION_BANDWIDTH, OPTION_STORAGE };

/* clang-format off */
#define STORAGE_OPTION_ROWS \
    {"latency", OPTION_LATENCY, "TIME", 0, "What each request waits there, such as 30ms", 0}, \
    {"bandwidth", OPTION_BANDWIDTH, "SIZE", 0, "Its bytes a second (default 1GB)", 0}, \
    {"storage", OPTION_STORAGE, "FILE", 0, "Take both from a result that iopipe saved there", 0}

/* clang-format on */

/* A zeroed one has none. */
struct storage_options {
    struct storage_profile profile; /* whole after storage_options_finish */

    /* private */
    const char *saved_result;
    bool has_latency, assumes_bandwidth;
    const char *warning;
};

static inline bool is_storage_option(int key)
{
    return key >= OPTION_LATENCY && key <= OPTION_STORAGE;
}

int storage_option_parse(struct storage_options *options, int key, const char *value);

/* Reads the result of --storage, and fills in the default. */
int storage_options_finish(struct storage_options *options);

/* Puts the profile among the report's parameters, with what has to be said of it. */
void storage_options_report(const struct storage_options *options, json_t *report);

#endif
