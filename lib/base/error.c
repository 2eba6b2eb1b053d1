#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_REASON_BYTES 128

/* The message is on the heap: in a preloaded library, this comes out of every thread's stack. */
static _Thread_local struct failure failure;

/* Takes the message over, and gives it back with the system's words for `cause` after it. */
static char *with_reason(char *message, int cause)
{
    char reason[MAX_REASON_BYTES];
    char *joined;

    if (asprintf(&joined, "%s: %s", message, strerror_r(cause, reason, sizeof reason)) < 0)
        joined = NULL;
    free(message);
    return joined;
}

void error_record(enum status status, int cause, const char *format, ...)
{
    if (error_status())
        return;

    int callers_errno = errno;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    if (message && cause)
        message = with_reason(message, cause);

    failure.status = status;
    failure.cause = cause;
    failure.message = message;
    if (!message)
        error_out_of_memory();
    errno = callers_errno;
}

void error_out_of_memory(void)
{
    failure.out_of_memory = true;
}

enum status error_status(void)
{
    return failure.out_of_memory ? STATUS_FAILED : failure.status;
}

const char *error_message(void)
{
    if (failure.out_of_memory)
        return "out of memory";
    return failure.message ? failure.message : "";
}

int error_cause(void)
{
    return failure.out_of_memory ? ENOMEM : failure.cause;
}

struct failure error_hand_over(void)
{
    struct failure handed = failure;

    failure = (struct failure){0};
    return handed;
}

void error_take_over(struct failure handed)
{
    if (error_status())
        free(handed.message);
    else
        failure = handed;
}

int error_locate(const char *format, ...)
{
    char *place;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&place, format, arguments);
    va_end(arguments);
    if (length < 0)
        return -1;

    char *located;
    if (failure.message && asprintf(&located, "%s: %s", place, failure.message) >= 0) {
        free(failure.message);
        failure.message = located;
    }
    free(place);
    return -1;
}

void error_clear(void)
{
    free(failure.message);
    failure.message = NULL;
    failure.status = STATUS_DONE;
    failure.cause = 0;
}
