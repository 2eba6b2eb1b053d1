/* --verbose: a line for each call, as it returns. */
#include "call.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static PER_THREAD char object[512];

void say_object(const struct call *call, const struct arguments *arguments)
{
    const struct library *library = call->library;
    hid_t id = arguments->count && arguments->ids ? arguments->ids[0] : arguments->id;
    char file[200] = "", inside[200] = "";
    if (id_is_located(id) && library->H5Iis_valid(id) > 0 &&
        library->H5Fget_name(id, file, sizeof file) >= 0 && id_kind(id) != ID_FILE)
        (void)library->H5Iget_name(id, inside, sizeof inside);
    const char *name = arguments->name ? arguments->name : "";
    snprintf(object, sizeof object, "%s%s%s%s%.100s", file, *inside ? ":" : "", inside,
             *file && *name ? " " : "", name);
}

/* Where the program has redirected its own stderr, ours is not to end up there. */
static void send_line(const char *line, size_t length)
{
    struct label path = label_format("/proc/%ld/fd/2", (long)recorder_settings()->verbose_pid);
    struct stat ours, theirs;
    bool same =
        stat(path.text, &theirs) || (!fstat(STDERR_FILENO, &ours) && ours.st_dev == theirs.st_dev &&
                                     ours.st_ino == theirs.st_ino);
    int fd = same ? STDERR_FILENO : open(path.text, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || write(fd, line, length) < 0)
        object[0] = '\0'; /* there is nowhere to report that */
    if (fd >= 0 && !same)
        (void)close(fd);
}

void say_call(const struct call *call, const char *selection, bool succeeded)
{
    char line[4096];
    FILE *out = fmemopen(line, sizeof line, "w");
    if (!out)
        return;
    fprintf(out, "h5prof[%d]: %s ", (int)getpid(), function_names[call->function]);
    text_put_safe(object, out);
    fprintf(out, "%s%s%s %s\n", *selection ? " " : "", selection, succeeded ? "" : " failed",
            label_seconds((double)call->ns / 1e9).text);
    long length = ftell(out);
    if (!fclose(out) && length > 0)
        send_line(line, (size_t)length);
}
