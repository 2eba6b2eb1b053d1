/* Makes things scarce for the program, as the variable SCARCE says:
 *   memory:N  fails the N-th allocation that the executable's own code makes
 *   bytes:N   cuts the N-th pread or pwrite to half its length
 * When it has done so, it creates the file that SCARCE_MARK names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

static long left;
static bool of_memory;
static const char *mark;

/* The setting is taken out of the environment, so that commands which the program runs are spared. */
__attribute__((constructor)) static void start(void)
{
    const char *setting = getenv("SCARCE");
    of_memory = setting && *setting == 'm';
    left = setting ? strtol(strchr(setting, ':') + 1, NULL, 10) : 0;
    mark = getenv("SCARCE_MARK");
    (void)unsetenv("SCARCE");
}

static bool is_due(void)
{
    if (--left)
        return false;
    (void)close(open(mark, O_WRONLY | O_CREAT, 0600));
    errno = ENOMEM;
    return true;
}

static bool fails(const void *caller)
{
    struct dl_find_object found;
    return of_memory && left > 0 && !_dl_find_object((void *)caller, &found) &&
           !*found.dlfo_link_map->l_name && is_due();
}

void *malloc(size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, count * size);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, bytes);
}

static size_t cut(size_t bytes)
{
    return !of_memory && left > 0 && is_due() ? (bytes + 1) / 2 : bytes;
}

ssize_t pread64(int fd, void *buffer, size_t bytes, off64_t offset)
{
    return ((__typeof__(&pread64))dlsym(RTLD_NEXT, "pread64"))(fd, buffer, cut(bytes), offset);
}

ssize_t pwrite64(int fd, const void *buffer, size_t bytes, off64_t offset)
{
    return ((__typeof__(&pwrite64))dlsym(RTLD_NEXT, "pwrite64"))(fd, buffer, cut(bytes), offset);
}
