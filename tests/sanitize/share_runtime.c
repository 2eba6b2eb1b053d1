/* Linked into h5prof in a sanitizer build, where the preloaded library is instrumented too. The
 * profiled program is not, so it is given the sanitizer's runtime ahead of libc. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void set_joined(const char *name, const char *first, const char *second)
{
    char *value;
    if (asprintf(&value, "%s:%s", first ? first : "", second ? second : "") < 0)
        abort();

    if (setenv(name, value, 1))
        abort();
    free(value);
}

/* h5prof's own runtime has read its options by the time that this runs. */
__attribute__((constructor)) static void share_runtime(void)
{
    Dl_info runtime;
    if (!dladdr(dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path"), &runtime))
        abort();
    set_joined("LD_PRELOAD", getenv("LD_PRELOAD"), runtime.dli_fname);

    /* Our library goes first, to see who calls it. Python and most other programs leak at exit. */
    set_joined("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0", getenv("ASAN_OPTIONS"));
}
