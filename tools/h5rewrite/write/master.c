/* A master is copied byte for byte, so it may be in a format that this HDF5 cannot read. HDF5 looks
 * for a file that it names beside it, and stores such a name as plain text with a NUL after it. So
 * its bytes show which names it may hold, and whatever else it may need is linked beside the copy.
 */
#include "app/permissions.h"
#include "app/staged_file.h"
#include "base/paths.h"
#include "base/text.h"
#include "dataset/mappings.h"
#include "h5rewrite/write/write.h"
#include "hdf5/file_marks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SERIES_MARK "%b"

static const char *find(const struct master *master, const char *from, const char *text,
                        size_t bytes)
{
    return memmem(from, master->size - (size_t)(from - master->bytes), text, bytes);
}

static bool has_text_in_it(const struct master *master, const char *text)
{
    return find(master, master->bytes, text, strlen(text));
}

/* With a folder before it, the copy's name might lead to the original. */
static int check_input(const struct master *master, const char *input)
{
    const char *name = virtual_name_stored(path_name(input));
    const char *with_folder = text_format("/%s", name);

    if (!paths_are_one_file(path_folder(input), path_folder(master->path)) ||
        find(master, master->bytes, with_folder, strlen(with_folder) + 1))
        return fail("--master: '%s' does not find '%s' beside it by its name alone; give it as "
                    "one more FILE, without --master",
                    master->path, input);
    if (!find(master, master->bytes, name, strlen(name) + 1) &&
        !has_text_in_it(master, SERIES_MARK))
        return fail("--master: '%s' does not name '%s'", master->path, input);
    return 0;
}

int master_open(struct master *master, const struct rewrite_options *options,
                const struct file_pairs *pairs)
{
    *master = (struct master){.path = options->master};
    if (!master->path)
        return 0;

    struct stat status;
    master->copy = path_join(options->into, path_name(master->path));
    if (file_pairs_find_output(pairs, master->copy))
        return fail_usage("--master: '%s' would be written twice; name the master only once",
                          master->copy);
    if (file_check_output(master->copy, options->force) || file_check_no_writer(master->path))
        return -1;

    int file = open(master->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    void *bytes = file < 0 || fstat(file, &status)
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if ((file >= 0 && close(file)) || bytes == MAP_FAILED)
        return fail_errno("cannot read '%s'", master->path);

    master->bytes = bytes;
    master->size = (size_t)status.st_size;
    if (has_text_in_it(master, "../"))
        return fail(
            "--master: '%s' may name a file above its folder, which its copy would not find; "
            "give it as one more FILE, without --master",
            master->path);

    for (size_t i = 0; i < pairs->count; i++)
        if (check_input(master, pairs->items[i].input))
            return -1;
    return 0;
}

/* As a whole name, or as the first folder of one. A series may have any name. */
static bool may_name(const struct master *master, const char *name)
{
    const char *stored = virtual_name_stored(name);

    return find(master, master->bytes, name, strlen(name) + 1) ||
           find(master, master->bytes, stored, strlen(stored) + 1) ||
           has_text_in_it(master, text_format("%s/", name)) || has_text_in_it(master, SERIES_MARK);
}

/* One that is there already must be that very file: a stale one would give other values. */
static int link_neighbour(const struct master *master, const char *name,
                          const struct file_pairs *pairs, struct messages *messages)
{
    const char *folder = path_folder(master->copy);
    const char *original = path_resolved(path_join(path_folder(master->path), name));
    const char *link = path_join(folder, name);
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
        strcmp(name, path_name(master->path)) == 0 || file_pairs_find_output(pairs, link) ||
        paths_are_one_file(original, folder) || !may_name(master, name))
        return 0;

    if (!paths_are_one_file(link, original) && symlink(original, link))
        return fail_errno("cannot link '%s' to '%s', which the master may need", link, original);

    messages_note(messages, "'%s' may need '%s' too, so '%s' is a link to that. Keep it.",
                  master->copy, original, link);
    return 0;
}

static int link_neighbours(const struct master *master, const struct file_pairs *pairs,
                           struct messages *messages)
{
    DIR *listing = opendir(path_folder(master->path));
    int result = listing ? 0 : -1;

    while (result == 0) {
        ARENA_SCOPE;
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        result = link_neighbour(master, entry->d_name, pairs, messages);
    }

    int cause = errno;
    if ((listing && closedir(listing)) || (errno = cause) != 0 || result)
        return fail_errno("cannot list the folder of '%s'", master->path);
    return 0;
}

static int write_bytes(const struct master *master, struct staged_file *copy)
{
    for (size_t done = 0; done < master->size;) {
        ssize_t written = write(copy->fd, master->bytes + done, master->size - done);
        if (written < 0)
            return fail_errno("cannot write '%s'", master->copy);
        done += (size_t)written;
    }

    struct names originals = {0};
    struct permissions permissions;
    bool failed = names_add(&originals, master->path) < 0 ||
                  permissions_for_copy(&originals, master->copy, &permissions) ||
                  permissions_give(permissions, copy->fd, master->copy);
    names_free(&originals);
    return failed ? -1 : staged_file_store(copy);
}

int master_copy(const struct master *master, const struct file_pairs *pairs, bool replaces,
                struct messages *messages)
{
    if (!master->path)
        return 0;

    struct staged_file copy = {0};
    bool failed = link_neighbours(master, pairs, messages) ||
                  staged_file_open(&copy, master->copy, true) || write_bytes(master, &copy) ||
                  staged_file_publish(&copy, replaces);
    staged_file_discard(&copy);
    if (!failed)
        messages_note(messages,
                      "'%s' is a copy of '%s', byte for byte. It finds the new sources "
                      "beside it, unless HDF5_VDS_PREFIX leads elsewhere.",
                      master->copy, master->path);
    return failed ? -1 : 0;
}

void master_close(struct master *master)
{
    if (master->bytes)
        (void)munmap((void *)master->bytes, master->size);
}
