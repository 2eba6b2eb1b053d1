#include "report/keys.h"

#include "base/text.h"

#include <string.h>

static const char *const names[KEY_COUNT] = {
    [KEY_NONE] = "",
#define KEY(name) [KEY_##name] = #name,
#define COLUMN(name, ...) [KEY_##name] = #name,
#define RATE_COLUMN(name, ...) [KEY_##name] = #name,
#include "report/keys.def"
};

const char *key_name(enum key key)
{
    return names[key];
}

enum key key_find(const char *name)
{
    for (enum key key = KEY_NONE + 1; key < KEY_COUNT; key++)
        if (strcmp(names[key], name) == 0)
            return key;

    return KEY_NONE;
}

bool keys_contain(const enum key *keys, enum key key)
{
    for (; *keys; keys++)
        if (*keys == key)
            return true;

    return false;
}

const char *keys_text(const enum key *keys)
{
    if (!*keys)
        return NULL;

    const char *text = "";
    for (; *keys; keys++)
        text = text_join(text, ",", names[*keys]);
    return text;
}

void key_list_add(struct key_list *list, const enum key *keys)
{
    for (; *keys; keys++)
        if (!keys_contain(list->keys, *keys))
            list->keys[list->count++] = *keys;
}
