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

struct sweep_value {
    double number;
    bool in_chunks;
};

/* The values of an option that are each to be measured. */
struct sweep {
    size_t count;
    struct sweep_value values[MAX_SWEEP];
};

/* As 4096, 64k or 1.5MiB, which count in 1024s, or 2GB, which counts in 1000s. */
int parse_size(const char *option, const char *text, uint64_t least, uint64_t *bytes);

/* It may have the units of a size. */
int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                uint64_t *count);

int parse_real(const char *option, const char *text, double least, double most, double *real);

/* As 30ms or 500us. A number below 1 may do without its unit, and is then in seconds. */
int parse_duration(const char *option, const char *text, double *seconds);

/* A size, with or without "/s"; or bits, as in 10Gbit/s. */
int parse_rate(const char *option, const char *text, double *bytes_per_s);

/* As 8x30x717, 8,30,717 or (8, 30, 717). With `window`, an axis may be WHOLE_AXIS. */
int parse_shape(const char *option, const char *text, bool window, struct shape *shape);

/* A list, a range FROM:TO:STEP or a list of ranges. Repeated values count once. */
int parse_sweep(const char *option, const char *text, enum value_kind kind, struct sweep *sweep);

/* One of `names`, which ends with NULL, in any letter case. */
int parse_choice(const char *option, const char *text, const char *const *names, unsigned *index);

/* A list of names or `all`, as a bit for each. */
int parse_choices(const char *option, const char *text, const char *const *names, unsigned *bits);

/* The reverse: those names joined by commas, in the current arena. */
const char *chosen_names(unsigned bits, const char *const *names);

#endif
