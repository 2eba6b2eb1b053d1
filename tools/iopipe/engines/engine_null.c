/* Moves nothing, so that its rows show what the harness itself costs. */
#include "iopipe/engines/internal.h"

static int transfer(struct job *job, struct io_request *request)
{
    (void)job;
    (void)request;
    return 0;
}

const struct engine engine_null = {
    .row_name = "null",
    .file_kind = FILE_NONE,
    .transfer = transfer,
};
