#include "hdf5/file_marks.h"

#include "base/error.h"
#include "base/system.h"
#include "hdf5/calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIGNATURE "\211HDF\r\n\032\n"
#define SIGNATURE_BYTES (sizeof SIGNATURE - 1)

/* Places in a superblock. HDF5 heeds its flags from version 3 on. */
#define VERSION_AT SIGNATURE_BYTES
#define FLAGS_AT (VERSION_AT + 3)
#define FIRST_FLAGGED_VERSION 3
#define WRITER_FLAGS 5 /* an ordinary one, and a SWMR one */

static const struct {
    const char *start;
    const char *description;
    bool holds_data;
} other_formats[] = {
    {"CDF", "a netCDF-3 file, not HDF5; nccopy -k nc4 converts it", true},
    {"\016\003\023\001", "an HDF4 file, not HDF5; h4toh5 converts it", true},
    {"MATLAB 5", "a MATLAB file older than 7.3, not HDF5; save it with -v7.3", true},
    {"\037\213", "gzip-compressed, not HDF5; unpack it first", true},
    {"version ", "a Git LFS pointer or other text, not HDF5", false},
};

static void note_other_format(const char *start, struct file_marks *marks)
{
    for (size_t i = 0; i < COUNT_OF(other_formats); i++) {
        if (strncmp(start, other_formats[i].start, strlen(other_formats[i].start)) == 0) {
            marks->other_format = other_formats[i].description;
            marks->holds_data = other_formats[i].holds_data;
        }
    }
}

/* A user block may come first, whose size is a power of two. */
int file_marks_read(int fd, const char *path, uint64_t file_bytes, struct file_marks *marks)
{
    *marks = (struct file_marks){.superblock_at = UNKNOWN};

    for (uint64_t at = 0; at < file_bytes; at = max_u64(LEAST_USER_BLOCK_BYTES, 2 * at)) {
        char found[FLAGS_AT + 1] = "";
        if (system_read(fd, found, sizeof found, at) < 0)
            return fail_errno("cannot read '%s'", path);
        if (at == 0)
            note_other_format(found, marks);
        if (memcmp(found, SIGNATURE, SIGNATURE_BYTES) != 0)
            continue;

        bool is_flagged = found[VERSION_AT] >= FIRST_FLAGGED_VERSION;
        *marks =
            (struct file_marks){at, is_flagged && (found[FLAGS_AT] & WRITER_FLAGS), NULL, true};
        break;
    }
    return 0;
}

/* `is_locked` is whether a writer has it, and may be NULL. */
static int examine(const char *path, struct file_marks *marks, bool *is_locked)
{
    struct stat status;
    *marks = (struct file_marks){.superblock_at = UNKNOWN};
    if (stat(path, &status))
        return errno == ENOENT ? 0 : fail_errno("cannot replace '%s'", path);
    if (!S_ISREG(status.st_mode))
        return 0;

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("cannot replace '%s'", path);

    if (is_locked)
        *is_locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
    int result = file_marks_read(fd, path, (uint64_t)status.st_size, marks);
    return close(fd) ? fail_errno("cannot read '%s'", path) : result;
}

int file_check_no_writer(const char *path)
{
    struct file_marks marks;
    bool is_locked = false;
    if (examine(path, &marks, &is_locked))
        return -1;

    if (is_locked)
        return fail("'%s' is locked: another program has it open for writing", path);
    if (marks.is_open_for_writing)
        return fail("'%s' is locked: it is marked open for writing; if its writer has died, "
                    "remove it",
                    path);
    return 0;
}

int file_holds_data(const char *path)
{
    struct file_marks marks;

    return examine(path, &marks, NULL) ? -1 : marks.holds_data;
}
