/* Chunks that were held back may be lost all the same, as to a fault or where no blocks could be
 * reserved. h5py ignores a close that fails as it drops a dataset, and PyTables any close. So the
 * file's next write or flush fails too, and unless one has, so does the process. */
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
    hid_t errors; /* 0 once a close has failed with them */
    pid_t process;
} * losses;

static atomic_uint untold;

/* Of a loss that there was no memory to note. */
static atomic_bool has_nameless_loss;

bool losses_are_untold(void)
{
    return atomic_load_explicit(&untold, memory_order_relaxed) > 0;
}

/* h5py goes by the outermost error. */
void losses_word_as_write(const struct hdf5_library *library)
{
    hid_t errors = quiet_take_errors();
    if (errors <= 0)
        return;

    (void)library->H5Epush2(errors, __FILE__, "H5Dwrite", __LINE__,
                            library_named_id(library, "H5E_ERR_CLS_g"),
                            library_named_id(library, "H5E_DATASET_g"),
                            library_named_id(library, "H5E_WRITEERROR_g"), "can't write data");
    quiet_give_errors(errors);
}

/* At once, since a worker may end with no handler run. */
static void say_incomplete(const struct output *output)
{
    ARENA_SCOPE;
    char path[PATH_MAX] = "";

    (void)output->library->H5Fget_name(output->id, path, sizeof path);
    (void)dprintf(STDERR_FILENO,
                  "h5boost: %s is incomplete: HDF5 could not write its last chunks; is the disk or "
                  "your quota full?\n",
                  text_safe(path));
}

static void note(const struct output *output, hid_t errors)
{
    const struct hdf5_library *library = output->library;
    struct loss *loss = memory_new(1, sizeof *loss);
    say_incomplete(output);
    if (!loss) {
        has_nameless_loss = true;
        return;
    }

    *loss = (struct loss){NULL,   library, datasets_restarts(library), output->keys.file,
                          errors, getpid()};
    lock_take();
    loss->next = losses;
    losses = loss;
    untold += errors > 0;
    lock_release();
}

void losses_put_off(const struct output *output)
{
    losses_word_as_write(output->library);
    if (quiet_has_kept_errors())
        note(output, quiet_take_errors());
}

void losses_note_close(const struct output *output)
{
    losses_word_as_write(output->library);
    if (quiet_has_kept_errors())
        note(output, 0);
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

bool losses_may_be_unheard(void)
{
    bool has_any = has_nameless_loss;

    lock_take();
    for (const struct loss *loss = losses; loss; loss = loss->next)
        has_any |= loss->process == getpid();
    lock_release();
    return has_any;
}
