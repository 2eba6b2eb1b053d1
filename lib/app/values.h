/* Option values as users type them. Each parser returns 0, or records a usage error that names
 * `option` and gives a valid example. */
#ifndef APP_VALUES_H
#define APP_VALUES_H

#include "base/list.h"
#include "base/numbers.h"

#define MAX_SWEEP 256
#define WHOLE_AXIS UINT64_MAX /* `:` in a window */

enum value_kind {
    VALUE_SIZE,  /* bytes, at least 1 */
    VALUE_COUNT, /* at least 1 */
    VALUE_REAL,  /* above 0 */
    VALUE_CACHE, /* bytes or Nchunks, at least 0 */
};

struct sweep {
    size_t count;

    struct sweep_value {
        double number;
        bool in_chunks;
    } values[MAX_SWEEP];
};

int parse_size(const char *option, const char *text, uint64_t least, uint64_t *bytes);
int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                uint64_t *count);
int parse_real(const char *option, const char *text, double least, double most, double *real);
/* With `window`, an axis may be WHOLE_AXIS. */
int parse_shape(const char *option, const char *text, bool window, struct shape *shape);
/* A list, a range FROM:TO:STEP or a list of ranges. Repeated values count once. */
int parse_sweep(const char *option, const char *text, enum value_kind kind, struct sweep *sweep);

int parse_choice(const char *option, const char *text, const char *const *names, unsigned *index);
/* A list of names or `all`, as a bit for each. */
int parse_choices(const char *option, const char *text, const char *const *names, unsigned *bits);

/* The reverse: those names, joined by commas. */
const char *chosen_names(unsigned bits, const char *const *names);

#endif
