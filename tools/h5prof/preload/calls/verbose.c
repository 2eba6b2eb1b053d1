#include "h5prof/preload/calls/internal.h"

#include "h5prof/preload/datasets/datasets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Longer names are cut, since the object's is kept for each thread. */
#define NAME_BYTES 200
#define ARGUMENT_LENGTH 100
#define OBJECT_BYTES 512
#define LINE_BYTES 4096

static PER_THREAD char object[OBJECT_BYTES];

static void copy_name_of_id(const struct hdf5_library *library, hid_t id,
                            char name[static NAME_BYTES])
{
    if (!recorder_lock())
        return;

    struct open_dataset *dataset = handles_hold(library, id);
    if (dataset && dataset->name)
        snprintf(name, NAME_BYTES, "%s", dataset->name);
    handles_release(dataset);
    recorder_unlock();
}

static void copy_name_of_group(const struct hdf5_library *library, hid_t id,
                               char name[static NAME_BYTES])
{
    char *whole = location_object_name(library, id);

    if (whole)
        snprintf(name, NAME_BYTES, "%s", whole);
    free(whole);
}

void verbose_note_object(const struct call *call, const struct arguments *arguments)
{
    const struct hdf5_library *library = call->library;
    hid_t id = arguments->count && arguments->ids ? arguments->ids[0] : arguments->id;
    char file[NAME_BYTES] = "";
    char inside[NAME_BYTES] = "";

    if (id_is_located(id) && library->H5Iis_valid(id) > 0) {
        bool named = library->H5Fget_name(id, file, sizeof file) >= 0;
        if (named && id_kind(id) == ID_GROUP && path_is_known(library, id, "."))
            copy_name_of_group(library, id, inside);
        else if (named && id_kind(id) == ID_DATASET)
            copy_name_of_id(library, id, inside);
    }

    const char *argument = arguments->name ? arguments->name : "";
    snprintf(object, sizeof object, "%s%s%s%s%.*s", file, *inside ? ":" : "", inside,
             *file && *argument ? " " : "", ARGUMENT_LENGTH, argument);
}

/* Whether the program's stderr is no longer the file at that path. */
static bool stderr_is_redirected(const char *path)
{
    struct stat h5profs;
    if (stat(path, &h5profs))
        return false;

    struct stat own;
    if (fstat(STDERR_FILENO, &own))
        return true;
    return own.st_dev != h5profs.st_dev || own.st_ino != h5profs.st_ino;
}

static void write_line(int fd, const char *line, size_t length)
{
    ssize_t written = write(fd, line, length);

    (void)written; /* there is nowhere to report a failure */
}

/* Where the program has redirected its own stderr, our lines are not to end up there. */
static void send_to_h5profs_stderr(const char *line, size_t length)
{
    struct label path = label_format("/proc/%ld/fd/2", (long)recorder_settings()->h5prof_pid);
    if (!stderr_is_redirected(path.text)) {
        write_line(STDERR_FILENO, line, length);
        return;
    }

    int fd = open(path.text, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return;

    write_line(fd, line, length);
    (void)close(fd);
}

void verbose_print_call(const struct call *call, const char *selection_text, bool succeeded)
{
    char line[LINE_BYTES];
    FILE *out = fmemopen(line, sizeof line, "w");
    if (!out)
        return;

    fprintf(out, "h5prof[%d]: %s ", (int)getpid(), function_names[call->function]);
    text_put_safe(object, out);
    if (*selection_text)
        fprintf(out, " %s", selection_text);
    if (!succeeded)
        fputs(" failed", out);
    fprintf(out, " %s\n", label_seconds((double)call->ns / NS_PER_S).text);

    long length = ftell(out);
    if (fclose(out) == 0 && length > 0)
        send_to_h5profs_stderr(line, (size_t)length);
}
