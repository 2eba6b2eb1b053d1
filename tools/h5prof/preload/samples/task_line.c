#include "base/text.h"
#include "h5prof/preload/record/record.h"
#include "h5prof/preload/samples/samples.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LINE_FILE "/task-line"
#define OWNER_ONLY 0600

/* Renaming shows a reader the whole line or the one before. A failure only leaves that one. */
void task_line_publish(const char *place)
{
    static char path[PATH_MAX], draft[PATH_MAX];
    stpcpy(stpcpy(path, recorder_settings()->folder), LINE_FILE);
    stpcpy(stpcpy(draft, path), ".new");

    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (file < 0)
        return;

    bool is_written = write(file, place, strlen(place)) == (ssize_t)strlen(place);
    if (close(file) || !is_written || rename(draft, path))
        (void)unlink(draft);
}

const char *task_line_read(void)
{
    char place[PATH_MAX];
    int file = open(text_format("%s" LINE_FILE, recorder_settings()->folder), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;

    ssize_t length = read(file, place, sizeof place);
    return close(file) || length <= 0 ? NULL : text_format("%.*s", (int)length, place);
}
