/* Makes each compression by zlib wait, as for a core on a busy machine. */
#include <dlfcn.h>
#include <unistd.h>

#define WAIT_US 100000

typedef int compressor(void *to, unsigned long *to_bytes, const void *from,
                       unsigned long from_bytes, int level);

compressor compress2;

int compress2(void *to, unsigned long *to_bytes, const void *from, unsigned long from_bytes,
              int level)
{
    compressor *own;
    *(void **)&own = dlsym(RTLD_NEXT, "compress2");

    (void)usleep(WAIT_US);
    return own(to, to_bytes, from, from_bytes, level);
}
