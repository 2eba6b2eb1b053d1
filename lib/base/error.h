/* The one way to fail: record the cause, return -1, and let program_end print it once.
 *
 * Each thread has a failure of its own. The first cause is kept, so clean-up after a failure cannot
 * hide it. A thread that ends with a failure hands it over or calls error_clear. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* Has that function release a variable when it goes out of scope, so that a failure can return at
 * once. The variable must be fit for that before the first return. */
#define AUTO(release) __attribute__((cleanup(release)))

/* The exit statuses. */
enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_FLAGGED };

/* `cause` is an errno value to append in words, or 0. */
void error_record(enum status status, int cause, const char *format, ...) PRINTF_LIKE(3);
#define fail(...) (error_record(STATUS_FAILED, 0, __VA_ARGS__), -1)
#define fail_errno(...) (error_record(STATUS_FAILED, errno, __VA_ARGS__), -1)
#define fail_usage(...) (error_record(STATUS_USAGE, 0, __VA_ARGS__), -1)

/* Records a failed allocation. error_clear does not forget it, so code that only builds text or
 * results may go on unchecked: nothing is printed or saved afterwards. */
void error_out_of_memory(void);

enum status error_status(void);

/* Valid until error_clear. */
const char *error_message(void);

/* The errno value behind the failure, or 0. */
int error_cause(void);

/* A failure on its way to another thread, or held back for a while. */
struct failure {
    enum status status;
    int cause;
    char *message;
    bool out_of_memory;
};

/* The first leaves this thread with none. The second keeps any that this thread has. */
struct failure error_hand_over(void);
void error_take_over(struct failure handed);

/* Puts words before the recorded message, to say where it happened. Gives -1. */
int error_locate(const char *format, ...) PRINTF_LIKE(1);

/* Forgets a failure that the caller has dealt with. */
void error_clear(void);

#endif
