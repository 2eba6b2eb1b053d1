/* The disk is asked for room before chunks are held back, but a quota or a fault does not show
 * there. If such chunks are then lost in a call whose failure the program may not see, the file's
 * next write, flush or close fails instead. The last resort is the process's exit status. */
#include "h5boost/preload/write/internal.h"

#include "base/memory.h"
#include "h5boost/preload/choice/choice.h"
#include "h5boost/preload/process/process.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The lock guards the list. */
static struct loss {
    struct loss *next;
    const struct hdf5_library *library;
    unsigned restarts;
    uint64_t file;
    hid_t errors; /* 0 once a call has failed with them */
    pid_t process;
    char path[PATH_MAX];
} * losses;

static atomic_uint untold;

/* Of a loss that there was no memory to note. */
static atomic_bool has_nameless_loss;

bool losses_are_untold(void)
{
    return atomic_load_explicit(&untold, memory_order_relaxed) > 0;
}

void losses_take_kept(const struct output *output)
{
    const struct hdf5_library *library = output->library;
    hid_t errors = quiet_take_errors();
    struct loss *loss = errors > 0 ? memory_new(1, sizeof *loss) : NULL;
    if (errors > 0 && !loss)
        has_nameless_loss = true;
    if (!loss)
        return;

    *loss = (struct loss){
        NULL, library, datasets_restarts(library), output->keys.file, errors, .process = getpid()};
    (void)library->H5Fget_name(output->id, loss->path, sizeof loss->path);

    lock_take();
    loss->next = losses;
    losses = loss;
    untold++;
    lock_release();
}

void losses_tell(const struct hdf5_library *library, uint64_t file, bool may_go_unheard)
{
    hid_t errors = 0;

    lock_take();
    for (struct loss **link = &losses, *loss; (loss = *link);) {
        bool is_told = loss->errors > 0 && loss->library == library && loss->file == file &&
                       loss->restarts == datasets_restarts(library);
        if (is_told) {
            errors = loss->errors;
            loss->errors = 0;
            untold--;
        }

        if (is_told && !may_go_unheard) {
            *link = loss->next;
            free(loss);
        } else {
            link = &loss->next;
        }
    }
    lock_release();

    if (errors > 0)
        quiet_give_errors(errors);
}

bool losses_report(void)
{
    ARENA_SCOPE;
    bool has_any = has_nameless_loss;

    lock_take();
    for (const struct loss *loss = losses; loss; loss = loss->next) {
        if (loss->process != getpid())
            continue;

        (void)dprintf(
            STDERR_FILENO,
            "h5boost: %s is incomplete: HDF5 could not write its last chunks; is the disk "
            "or your quota full?\n",
            text_safe(loss->path));
        has_any = true;
    }
    lock_release();
    return has_any;
}
