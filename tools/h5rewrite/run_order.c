#include "run_order.h"

#include "base/memory.h"
#include "base/paths.h"

#include <unistd.h>

int pair_list_add(struct pair_list *list, size_t pair)
{
    if (list->count > 0 && list->items[list->count - 1] == pair)
        return 0;
    if (memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof pair))
        return -1;

    list->items[list->count++] = pair;
    return 0;
}

/* A walk in depth. The pairs on the way wait at the end of the order, last first. */
const size_t *run_order_find(const struct file_pairs *pairs, const struct pair_list *needs)
{
    size_t *order = arena_new(arena_current(), pairs->count, sizeof *order);
    size_t *visits = arena_new(arena_current(), pairs->count, sizeof *visits);
    size_t done = 0;
    size_t top = pairs->count;

    for (size_t first = 0; order && visits && first < pairs->count; first++) {
        if (visits[first] == 0)
            order[--top] = first;

        while (top < pairs->count) {
            size_t pair = order[top];
            size_t next = visits[pair]++;
            if (next == needs[pair].count) {
                top++;
                order[done++] = pair;
            } else if (visits[needs[pair].items[next]] == 0) {
                order[--top] = needs[pair].items[next];
            }
        }
    }
    return visits ? order : NULL;
}

static bool lacks_one(const struct pair_list *needs, const bool *is_there)
{
    for (size_t i = 0; i < needs->count; i++)
        if (!is_there[needs->items[i]])
            return true;
    return false;
}

void run_order_withdraw(const struct file_pairs *pairs, const struct pair_list *needs,
                        const size_t *order, size_t written)
{
    ARENA_SCOPE;
    bool *is_there = arena_new(arena_current(), pairs->count, sizeof *is_there);
    for (size_t i = 0; is_there && i < written; i++)
        is_there[order[i]] = true;

    for (bool has_removed = is_there; has_removed;) {
        has_removed = false;
        for (size_t i = 0; i < written; i++) {
            size_t pair = order[i];
            if (!is_there[pair] || !lacks_one(&needs[pair], is_there))
                continue;

            (void)unlink(path_resolved(pairs->items[pair].output));
            is_there[pair] = false;
            has_removed = true;
        }
    }
}
