/* The values that an object's header holds: its attributes and comment, and a fill value. */
#ifndef CONTENTS_HELD_VALUES_H
#define CONTENTS_HELD_VALUES_H

#include "base/names.h"
#include "dataset/dataset.h"
#include "dataset/value_plan.h"
#include "hdf5/old_headers.h"

/* In memory, with the elements in the current arena. Start with a zeroed one; held_values_close is
 * due even after a failure. */
struct held_values {
    hid_t attribute; /* or 0 */
    hid_t type, space;
    const struct value_plan *plan;
    void *elements;
    size_t count;
};

int attribute_read(hid_t object, const char *name, struct held_values *values);

/* It has no element unless the user gave one. */
int fill_value_read(hid_t id, const struct dataset *dataset, struct held_values *values);

int held_values_close(struct held_values *values);

/* In the current arena: "" if it has none, or NULL after a failure. */
const char *comment_read(hid_t object);

/* An object's attributes in creation order if it has one, and otherwise as it stores them. Start
 * with a zeroed one, and attribute_names_close is due even after a failure. */
struct attribute_names {
    struct names names;
    bool has_order;
    struct attribute_holders holders;
};

int attribute_names_list(hid_t object, struct attribute_names *list);
int attribute_names_close(struct attribute_names *list);

/* As attribute_read, for one that is in the list. */
int attribute_read_listed(hid_t object, struct attribute_names *list, const char *name,
                          struct held_values *values);

/* Puts its name before the recorded failure, and gives -1. */
int attribute_blame(const char *name);

/* Returns 0 to go on, 1 to stop, or -1. The attribute opens by that name on `holder`. */
typedef int (*attribute_visitor)(void *context, hid_t holder, const char *name);

/* In any order. Gives what the last call did. */
int attributes_each(hid_t object, attribute_visitor each, void *context);

#endif
