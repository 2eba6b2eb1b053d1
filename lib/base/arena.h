/* Memory that is released all at once, when a piece of work ends.
 *
 * A result that outlives its maker takes an arena as an argument. Text in passing (base/text.h)
 * goes into the thread's current arena. One arena is used by one thread at a time. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

/* A zeroed one is empty. */
struct arena {
    struct allocation_link *latest;
    struct arena *outer; /* while it is current: the one that was before it */
};

/* Zeroed room for `count` items, or NULL with the failure recorded. */
void *arena_new(struct arena *arena, size_t count, size_t size);

/* A copy of the text; NULL for NULL; or "" after recording a failed allocation. */
const char *arena_text(struct arena *arena, const char *text);

/* Leaves it empty, and fit for more use. */
void arena_free(struct arena *arena);

/* That of the innermost ARENA_SCOPE on this thread. Outside any, it is one that lasts until
 * someone frees it, so a thread's work starts with a scope. */
struct arena *arena_current(void);

/* Starts a piece of work: from here to the end of the block a new arena is current, and it is then
 * freed. Copy text that must last longer into another arena. */
#define ARENA_SCOPE ARENA_SCOPE_AT(__LINE__)

/* The line in the name lets scopes nest within one function. */
#define ARENA_SCOPE_AT(line) ARENA_SCOPE_NAMED(line)
#define ARENA_SCOPE_NAMED(line)                                                                    \
    __attribute__((cleanup(arena_leave))) struct arena scope_##line = {0};                         \
    arena_enter(&scope_##line)

void arena_enter(struct arena *arena);
void arena_leave(struct arena *arena);

#endif
