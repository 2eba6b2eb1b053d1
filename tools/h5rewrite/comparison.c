#include "comparison.h"

#include "base/memory.h"

bool comparison_has(const struct comparison *comparison, uint64_t original)
{
    return map_get(&comparison->partners, original) != 0;
}

int comparison_pair(struct comparison *comparison, uint64_t original, uint64_t copy)
{
    if (comparison_has(comparison, original))
        return map_get(&comparison->partners, original) == copy + 1;

    int is_new = set_add(&comparison->copy_set, copy);
    if (is_new <= 0)
        return is_new;

    uint64_t *partner = map_at(&comparison->partners, original);
    if (!partner || memory_reserve(&comparison->pairs, &comparison->capacity, comparison->count + 1,
                                   sizeof *comparison->pairs))
        return -1;

    *partner = copy + 1;
    comparison->pairs[comparison->count++] = (struct object_pair){original, copy};
    return 1;
}

bool comparison_next(struct comparison *comparison, struct object_pair *pair)
{
    if (comparison->taken == comparison->count)
        return false;

    *pair = comparison->pairs[comparison->taken++];
    return true;
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->pairs);
    map_free(&comparison->partners);
    map_free(&comparison->copy_set);
}

int differs_in(const char *what)
{
    return fail("the copy differs in its %s", what);
}
