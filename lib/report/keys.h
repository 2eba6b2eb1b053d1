/* The keys of a result's JSON as constants, and lists of them. keys.def declares each. */
#ifndef REPORT_KEYS_H
#define REPORT_KEYS_H

#include <stdbool.h>
#include <stddef.h>

/* A string in the place of a key must not compile. Most compilers would only warn. */
#pragma GCC diagnostic error "-Wint-conversion"

/* After KEY_ comes the name as JSON spells it. */
enum key {
    KEY_NONE, /* ends a list */

#define KEY(name) KEY_##name,
#define COLUMN(name, ...) KEY_##name,
#define RATE_COLUMN(name, ...) KEY_##name,
#include "report/keys.def"
    KEY_COUNT
};

/* A list, which lasts to the end of the enclosing block: KEYS(KEY_name, KEY_calls). */
#define KEYS(...) ((const enum key[]){__VA_ARGS__, KEY_NONE})

/* A list that is put together at run time. A zeroed one is empty. */
struct key_list {
    enum key keys[KEY_COUNT]; /* ends with KEY_NONE */
    size_t count;
};

const char *key_name(enum key key);

/* The key of exactly that name, or KEY_NONE. */
enum key key_find(const char *name);

bool keys_contain(const enum key *keys, enum key key);

/* The names joined by commas, in the current arena; NULL for an empty list. */
const char *keys_text(const enum key *keys);

/* Appends those of `keys` that the list does not have yet. */
void key_list_add(struct key_list *list, const enum key *keys);

#endif
