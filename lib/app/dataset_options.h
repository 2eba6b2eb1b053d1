/* The options --shape, --chunk, --type and --filter, which describe a made-up dataset. */
#ifndef APP_DATASET_OPTIONS_H
#define APP_DATASET_OPTIONS_H

#include "app/options.h"
#include "dataset/dataset.h"

/* A tool that has them numbers its own long options from DATASET_OPTIONS_END. */
enum {
    OPTION_SHAPE = FIRST_TOOL_KEY,
    OPTION_CHUNK,
    OPTION_TYPE,
    OPTION_FILTER,
    DATASET_OPTIONS_END
};

/* Takes the value of one of those options into a dataset that started as dataset_plain(). Filters
 * go into the current arena. */
int dataset_option_parse(struct dataset *dataset, int key, const char *value);

/* Checks the parts against each other and against the limits. */
int dataset_options_check(const struct dataset *dataset);

#endif
