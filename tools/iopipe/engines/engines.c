#include "iopipe/engines/internal.h"

#include <limits.h>
#include <string.h>

_Static_assert(ENGINE_COUNT < sizeof(unsigned) * CHAR_BIT, "a set has a bit for each engine");

#define ALL_ENGINES ((1U << ENGINE_COUNT) - 1)

enum when_run { BY_DEFAULT, BY_DEFAULT_WITH_RANKS, ON_REQUEST };

const struct engine *const engines[ENGINE_COUNT] = {
#define ENGINE(name, when) &engine_##name,
#include "iopipe/engines/engines.def"
#undef ENGINE
};

const char *const engine_names[ENGINE_COUNT + 1] = {
#define ENGINE(name, when) #name,
#include "iopipe/engines/engines.def"
#undef ENGINE
};

static const enum when_run when_run[ENGINE_COUNT] = {

#define ENGINE(name, when) when,
#include "iopipe/engines/engines.def"
#undef ENGINE
};

unsigned engines_default(unsigned ranks)
{
    unsigned set = 0;

    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        if (when_run[id] == BY_DEFAULT || (when_run[id] == BY_DEFAULT_WITH_RANKS && ranks > 1))
            set |= 1U << id;
    return set;
}

bool engines_use_file(unsigned set)
{
    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        if (engines_contain(set, id) && engines[id]->file_kind != FILE_NONE)
            return true;
    return false;
}

const struct engine *engine_of_row(const char *row_name)
{
    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        if (strcmp(engines[id]->row_name, row_name) == 0)
            return engines[id];
    return NULL;
}

static struct label join_names(unsigned set, const char *separator)
{
    struct label list = {""};

    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        if (engines_contain(set, id))
            list = label_format("%s%s%s", list.text, *list.text ? separator : "", engine_names[id]);
    return list;
}

struct label engines_help(void)
{
    return label_format("%s or all (default %s)", join_names(ALL_ENGINES, ", ").text,
                        join_names(engines_default(1), ",").text);
}

struct label engines_depth_help(void)
{
    unsigned queued = 0;
    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        if (engines[id]->queued)
            queued |= 1U << id;

    return label_format("Requests in flight for %s, which always use O_DIRECT (default %d)",
                        join_names(queued, " and ").text, DEFAULT_DEPTH);
}
