/* The executable or shared library that some code belongs to. Any thread may call these. */
#ifndef PRELOAD_CODE_OBJECT_H
#define PRELOAD_CODE_OBJECT_H

#include <stdbool.h>
#include <stdint.h>

struct code_object {
    const char *path;     /* "" for the executable; valid while the object is loaded */
    uintptr_t bias;       /* what the loader added to the object's own addresses */
    uintptr_t start, end; /* of the segment that has the code */
};

static inline bool code_object_has(const struct code_object *object, uintptr_t address)
{
    return address >= object->start && address < object->end;
}

/* False for code that is in none, as a just-in-time compiler's. */
bool code_object_find(uintptr_t address, struct code_object *object);

#endif
