#include "base/names.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

/* The key under which the text is, or else the free one where it would go. */
static uint64_t key_for(const struct names *names, const char *text)
{
    uint64_t key = hash_text(0, text) % MAX_SIZE;

    for (;; key++) {
        uint64_t entry = map_get(&names->numbers, key);
        if (!entry || strcmp(names->texts[entry - 1], text) == 0)
            return key;
    }
}

ssize_t names_find(const struct names *names, const char *text)
{
    return (ssize_t)map_get(&names->numbers, key_for(names, text)) - 1;
}

ssize_t names_find_parent(const struct names *paths, const char *path, size_t *latest)
{
    const char *slash = strrchr(path, '/');
    if (!slash || !slash[1])
        return -1;

    size_t length = max_u64(1, (size_t)(slash - path));
    if (*latest < paths->count && strncmp(paths->texts[*latest], path, length) == 0 &&
        paths->texts[*latest][length] == '\0')
        return (ssize_t)*latest;

    ARENA_SCOPE;
    ssize_t parent = names_find(paths, text_format("%.*s", (int)length, path));
    *latest = parent < 0 ? 0 : (size_t)parent;
    return parent;
}

ssize_t names_add(struct names *names, const char *text)
{
    uint64_t *entry = map_at(&names->numbers, key_for(names, text));
    if (!entry)
        return -1;
    if (*entry)
        return (ssize_t)*entry - 1;

    size_t bytes = strlen(text) + 1;
    char *copy = arena_new(&names->arena, bytes, 1);
    if (!copy)
        return -1;
    if (memory_reserve(&names->texts, &names->capacity, names->count + 1, sizeof *names->texts))
        return -1;

    names->texts[names->count++] = memcpy(copy, text, bytes);
    *entry = names->count;
    return (ssize_t)names->count - 1;
}

void names_free(struct names *names)
{
    free(names->texts);
    map_free(&names->numbers);
    arena_free(&names->arena);
    *names = (struct names){0};
}
