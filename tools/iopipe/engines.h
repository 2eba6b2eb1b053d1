/* What follows from the table in engines.def. A set of engines has the bit 1 << id for each. */
#ifndef IOPIPE_ENGINES_H
#define IOPIPE_ENGINES_H

#include "engine.h"

enum engine_id {

#define ENGINE(name, when) ENGINE_##name,
#include "engines.def"
#undef ENGINE
    ENGINE_COUNT
};

extern const struct engine *const engines[ENGINE_COUNT];

/* As --engine takes them. Ends with NULL. */
extern const char *const engine_names[ENGINE_COUNT + 1];

static inline bool engines_contain(unsigned set, enum engine_id id)
{
    return (set >> id) & 1;
}

/* The set that so many ranks run without --engine. */
unsigned engines_default(unsigned ranks);

/* Whether any of the set works on a file. */
bool engines_use_file(unsigned set);

/* NULL if no engine has that row_name. */
const struct engine *engine_of_row(const char *row_name);

/* What --help says of --engine, and of --depth. */
struct label engines_help(void);
struct label engines_depth_help(void);

#endif
