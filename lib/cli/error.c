#include "cli/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static enum status recorded;
static int recorded_cause;
static bool out_of_memory;
static char message[8192];

void error_record(enum status status, int cause, const char *format, ...)
{
    if (error_status())
        return;
    recorded = status;
    recorded_cause = cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    size_t used = strlen(message);
    if (cause)
        snprintf(message + used, sizeof message - used, ": %s", strerror(cause));
}

void error_out_of_memory(void)
{
    out_of_memory = true;
}

enum status error_status(void)
{
    return out_of_memory ? STATUS_FAILED : recorded;
}

const char *error_message(void)
{
    return out_of_memory ? "out of memory" : message;
}

int error_cause(void)
{
    return out_of_memory ? ENOMEM : recorded_cause;
}

void error_clear(void)
{
    recorded = STATUS_DONE;
}
