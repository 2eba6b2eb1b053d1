#include "functions.h"

#include <stddef.h>

#define FOLLOWED_NAME(result, name, ...) #name,
#define TIMED_NAME(name, ...) #name,

/* clang-format off */
const char *const function_names[FUNCTION_COUNT + 1] = {
    FOLLOWED_FUNCTIONS(FOLLOWED_NAME)
    REAL_FUNCTIONS(TIMED_NAME)
#define TIMED TIMED_NAME
#define ITERATING TIMED_NAME
#include "timed_functions.def"
    "H5Idec_ref (other ids)",
    NULL,
};
/* clang-format on */
