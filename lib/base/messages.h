/* The notes and warnings of a piece of work, kept until its report is made. A zeroed one is empty.
 * A failed allocation is recorded, so callers need not check. */
#ifndef BASE_MESSAGES_H
#define BASE_MESSAGES_H

#include "base/error.h"
#include "base/names.h"

/* Each text is kept once, in the order in which it first came. */
struct messages {
    struct names notes;    /* part of the results */
    struct names warnings; /* these go to stderr too */
    struct names noise;    /* those of the warnings that say that the machine was not steady */
};

void messages_note(struct messages *messages, const char *format, ...) PRINTF_LIKE(2);
void messages_warn(struct messages *messages, const char *format, ...) PRINTF_LIKE(2);
void messages_warn_of_noise(struct messages *messages, const char *text);

void messages_free(struct messages *messages);

#endif
