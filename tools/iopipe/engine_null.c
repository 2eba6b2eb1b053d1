/* Moves nothing, so that its rows show what the harness itself costs. */
#include "engine.h"

static int submit(struct job *job, struct request **requests, unsigned count)
{
    (void)job, (void)requests, (void)count;
    return 0;
}

const struct engine engine_null = {.row = "null", .file = FILE_NONE, .submit = submit};
