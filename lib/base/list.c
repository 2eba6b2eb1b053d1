#include "base/list.h"

#include <ctype.h>
#include <string.h>

void next_item(const char **list, const char *separators, char item[static MAX_ITEM])
{
    const char *start = *list + strspn(*list, SPACES);
    const char *end = start + strcspn(start, separators);
    *list = *end ? end + 1 : NULL;

    while (end > start && isspace((unsigned char)end[-1]))
        end--;

    size_t length = end - start < MAX_ITEM ? (size_t)(end - start) : 0;
    memcpy(item, start, length);
    item[length] = '\0';
}

int find_name(const char *text, const char *const *names)
{
    char item[MAX_ITEM];
    next_item(&text, "", item);

    for (int i = 0; names[i]; i++)
        if (strcasecmp(item, names[i]) == 0)
            return i;
    return -1;
}
