#include "codec/library.h"

#include <dlfcn.h>
#include <string.h>

bool codec_library_load(const char *file, const char *const *names, void (**const *functions)(void))
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

    for (size_t i = 0; library && names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return false;
        memcpy(functions[i], &function, sizeof function);
    }
    return library != NULL;
}
