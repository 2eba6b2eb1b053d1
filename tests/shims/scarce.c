/* Makes things scarce for the program, as the variable SCARCE says:
 *   memory:N  fails the N-th allocation that the executable's own code makes
 *   preload:N the same for h5boost's library
 *   quota:N   refuses, as on a full disk, each pwrite that goes beyond the N-th byte of its file
 *   bytes:N   cuts the N-th pread or pwrite to half its length
 * When it has done so, it writes a line to the file that SCARCE_LOG names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* An allocation goes on to the sanitizer, where there is one. dlsym cannot be asked, since it
 * allocates, and the sanitizer calls it while starting. */
#define ALLOCATOR(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE_ALLOCATOR(name, parameters)                                                        \
    void *__libc_##name parameters;                                                                \
    __attribute__((weak)) void *__interceptor_##name parameters

DECLARE_ALLOCATOR(malloc, (size_t bytes));
DECLARE_ALLOCATOR(calloc, (size_t count, size_t size));
DECLARE_ALLOCATOR(realloc, (void *memory, size_t bytes));
DECLARE_ALLOCATOR(memalign, (size_t alignment, size_t bytes));

static atomic_long calls_left;
static bool of_memory, of_bytes;
static size_t quota_bytes = SIZE_MAX;
static const char *log_path;
static uintptr_t code_begin, code_end;

/* The first object that the loader lists is the executable. */
static int find_code(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    if (!strstr(object->dlpi_name, name))
        return 0;

    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            code_begin = object->dlpi_addr + segment->p_vaddr;
            code_end = code_begin + segment->p_memsz;
        }
    }
    return 1;
}

__attribute__((constructor)) static void start(void)
{
    const char *setting = getenv("SCARCE");
    if (!setting)
        return;

    (void)dl_iterate_phdr(find_code, *setting == 'p' ? "libh5boost" : "");
    of_memory = *setting == 'm' || *setting == 'p';
    of_bytes = *setting == 'b';
    calls_left = strtol(strchr(setting, ':') + 1, NULL, 10);
    if (*setting == 'q')
        quota_bytes = (size_t)calls_left;
    log_path = getenv("SCARCE_LOG");

    /* Commands that the program runs are spared. */
    (void)unsetenv("SCARCE");
}

static bool is_due(void)
{
    if (calls_left <= 0 || --calls_left != 0)
        return false;

    static const char line[] = "injected\n";
    int fd = open(log_path, O_WRONLY | O_CREAT, 0600);
    if (fd < 0 || write(fd, line, sizeof line - 1) < 0 || close(fd))
        abort();
    return true;
}

static bool is_in_code(void *code)
{
    return (uintptr_t)code >= code_begin && (uintptr_t)code < code_end;
}

static bool allocation_fails(void *caller)
{
    if (!of_memory || !is_in_code(caller) || !is_due())
        return false;

    errno = ENOMEM;
    return true;
}

void *malloc(size_t bytes)
{
    if (allocation_fails(__builtin_return_address(0)))
        return NULL;
    return ALLOCATOR(malloc)(bytes);
}

void *calloc(size_t count, size_t size)
{
    if (allocation_fails(__builtin_return_address(0)))
        return NULL;
    return ALLOCATOR(calloc)(count, size);
}

void *realloc(void *memory, size_t bytes)
{
    if (allocation_fails(__builtin_return_address(0)))
        return NULL;
    return ALLOCATOR(realloc)(memory, bytes);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    if (allocation_fails(__builtin_return_address(0)))
        return NULL;
    return NEXT(reallocarray)(memory, count, size);
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    if (allocation_fails(__builtin_return_address(0)))
        return NULL;
    return ALLOCATOR(memalign)(alignment, bytes);
}

static size_t cut(size_t bytes)
{
    return of_bytes && is_due() ? (bytes + 1) / 2 : bytes;
}

ssize_t pread64(int fd, void *buffer, size_t bytes, off64_t offset)
{
    return NEXT(pread64)(fd, buffer, cut(bytes), offset);
}

static ssize_t write_within_quota(int fd, const void *buffer, size_t bytes, off64_t offset)
{
    if ((size_t)offset + bytes <= quota_bytes)
        return NEXT(pwrite64)(fd, buffer, bytes, offset);

    errno = ENOSPC;
    return -1;
}

ssize_t pwrite64(int fd, const void *buffer, size_t bytes, off64_t offset)
{
    return write_within_quota(fd, buffer, cut(bytes), offset);
}

/* Most builds of HDF5 call this one. */
ssize_t plain_pwrite(int fd, const void *buffer, size_t bytes, off_t offset) __asm__("pwrite");

ssize_t plain_pwrite(int fd, const void *buffer, size_t bytes, off_t offset)
{
    return write_within_quota(fd, buffer, bytes, offset);
}
