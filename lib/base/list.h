/* Lists of words in a text, as users type them. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#define MAX_ITEM 128
#define SPACES " \t\r\n"

/* Copies the next item of a list, without the spaces around it, and moves `*list` on; to NULL after
 * the last. An item too long for `item` comes back empty. */
void next_item(const char **list, const char *separators, char item[static MAX_ITEM]);

/* The index of `text` in `names`, which ends with NULL, in any letter case; or -1. */
int find_name(const char *text, const char *const *names);

#endif
