#include "functions.h"

#define FUNCTION_NAME(result, name, ...) #name,
const char *const function_names[FUNCTIONS] = {PROFILED_FUNCTIONS(FUNCTION_NAME)};
