/* The setting to use for as many objects as a sweep's largest number, by what it measured. */
#ifndef OVERHEAD_OBJECT_ADVICE_H
#define OVERHEAD_OBJECT_ADVICE_H

#include "object_sweep.h"

/* Its texts are in the current arena. */
struct object_advice {
    uint64_t objects;
    enum object_format format;
    enum object_kind dataset_kind;
    enum nesting nesting;

    const char *format_reason, *layout_reason, *nesting_reason;
    const char *fix; /* "" where the defaults are best */
};

struct object_advice object_advise(const struct object_sweep *sweep);

#endif
