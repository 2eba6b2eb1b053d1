/* The text of the files that the sites are in. One that cannot be read only has no lines to show.
 */
#include "base/text.h"
#include "h5prof/merge/merge.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_SOURCE_BYTES (4 * MIB)
#define MOST_SOURCE_FILES 256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* NULL unless it is text, and no newer than that. */
static const char *read_text(int file, uint64_t latest_ns, struct arena *arena)
{
    struct stat status;
    if (fstat(file, &status) || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size > MOST_SOURCE_BYTES || moment_ns(status.st_mtim) > latest_ns)
        return NULL;

    size_t bytes = (size_t)status.st_size;
    char *text = arena_new(arena, bytes + 1, 1);
    if (!text || read(file, text, bytes) != (ssize_t)bytes || strlen(text) != bytes)
        return NULL;
    return text +
           (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) ? 0 : strlen(BYTE_ORDER_MARK));
}

static const char *read_source(const char *path, const char *object, uint64_t begun_ns,
                               struct arena *arena)
{
    struct stat built;
    if (object && stat(object, &built) == 0)
        begun_ns = min_u64(begun_ns, moment_ns(built.st_mtim));

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;

    const char *text = read_text(file, begun_ns, arena);
    return close(file) ? NULL : text;
}

int call_sites_read_sources(struct call_sites *sites, uint64_t begun_ns, struct arena *arena)
{
    struct source_file *files = arena_new(arena, MOST_SOURCE_FILES, sizeof *files);
    struct names tried = {0};
    sites->sources = (struct source_files){.items = files};

    for (size_t i = 0; files && i < sites->count && sites->sources.count < MOST_SOURCE_FILES; i++) {
        ARENA_SCOPE;
        const char *path = place_path(sites->items[i].site.place);
        size_t known = tried.count;
        if (!path || names_add(&tried, path) != (ssize_t)known)
            continue;

        const char *text = read_source(path, sites->items[i].object, begun_ns, arena);
        if (text)
            files[sites->sources.count++] = (struct source_file){arena_text(arena, path), text};
    }

    names_free(&tried);
    return error_status() ? -1 : 0;
}
