#include "functions.h"

#include <stddef.h>

#define FUNCTION_NAME(result, name, ...) #name,

const char *const function_names[FUNCTION_COUNT + 1] = {PROFILED_FUNCTIONS(FUNCTION_NAME) NULL};
