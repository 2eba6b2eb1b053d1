/* chunk's options as the user types them. */
#ifndef CHUNK_COMMAND_LINE_H
#define CHUNK_COMMAND_LINE_H

#include "app/options.h"

extern const struct argp_option command_line_options[];

/* The `parse` of struct tool. `state` is a struct chunk_options. */
int command_line_parse(void *state, int key, const char *value, struct options *shared);

#endif
