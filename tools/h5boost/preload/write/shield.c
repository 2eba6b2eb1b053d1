#include "h5boost/preload/write/internal.h"

#include "preload/independent.h"

#include <stdlib.h>

static PER_THREAD bool is_in_call;

struct shielded {
    const struct hdf5_library *library;
    void (*run)(void *context);
    void *context;
    bool has_run;
};

static void run_shielded(void *context)
{
    struct shielded *shielded = context;

    shielded->has_run = true;
    shielded->run(shielded->context);
}

enum ran shield(const struct hdf5_library *library, void (*run)(void *), void *context)
{
    struct shielded shielded = {library, run, context, false};
    struct quiet quiet;
    int callers_errno = errno;
    if (is_in_call || quiet_begin(library, &quiet))
        return DID_NOT_RUN;

    is_in_call = true;
    independent_exclusively(library, run_shielded, &shielded);
    is_in_call = false;
    free(error_hand_over().message);

    if (quiet_end(library, &quiet))
        return RAN_INTO_ERRORS;
    errno = callers_errno;
    return shielded.has_run ? RAN : DID_NOT_RUN;
}

bool shield_is_up(void)
{
    return is_in_call;
}

herr_t shield_call_own(const struct own_call *call)
{
    herr_t result = own_call_run(call);

    if (result < 0)
        quiet_keep_errors();
    return result;
}
