/* The one way to fail: record the cause, return -1, and let tool_main print it once.
 * The first cause is kept, so clean-up after a failure cannot hide it. */
#ifndef CLI_ERROR_H
#define CLI_ERROR_H

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_FLAGGED };

/* `cause` is an errno value to append in words, or 0. */
void error_record(enum status status, int cause, const char *format, ...) PRINTF_LIKE(3);
#define fail(...) (error_record(STATUS_FAILED, 0, __VA_ARGS__), -1)
#define fail_errno(...) (error_record(STATUS_FAILED, errno, __VA_ARGS__), -1)
#define fail_usage(...) (error_record(STATUS_USAGE, 0, __VA_ARGS__), -1)

/* Records a failed allocation. error_clear does not forget it, so code that only builds text or results
 * may go on unchecked: nothing is printed or saved afterwards. */
void error_out_of_memory(void);

enum status error_status(void);
const char *error_message(void);
/* The errno value behind the failure, or 0. */
int error_cause(void);
/* Forgets a failure that the caller has dealt with. */
void error_clear(void);

#endif
