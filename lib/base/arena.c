#include "base/arena.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

/* Each allocation is one of malloc's, so that AddressSanitizer sees its bounds. */
struct allocation_link {
    struct allocation_link *earlier;
    max_align_t room[];
};

static _Thread_local struct arena outermost;
static _Thread_local struct arena *innermost;

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    uint64_t bytes = capped_product(count, size);
    if (bytes > MAX_SIZE) {
        error_out_of_memory();
        return NULL;
    }

    struct allocation_link *link = memory_new(1, sizeof *link + bytes);
    if (!link)
        return NULL;

    link->earlier = arena->latest;
    arena->latest = link;
    return link->room;
}

const char *arena_text(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;

    size_t bytes = strlen(text) + 1;
    char *copy = arena_new(arena, bytes, 1);
    return copy ? memcpy(copy, text, bytes) : "";
}

void arena_free(struct arena *arena)
{
    while (arena->latest) {
        struct allocation_link *earlier = arena->latest->earlier;
        free(arena->latest);
        arena->latest = earlier;
    }
}

struct arena *arena_current(void)
{
    return innermost ? innermost : &outermost;
}

void arena_enter(struct arena *arena)
{
    arena->outer = innermost;
    innermost = arena;
}

void arena_leave(struct arena *arena)
{
    innermost = arena->outer;
    arena_free(arena);
}
