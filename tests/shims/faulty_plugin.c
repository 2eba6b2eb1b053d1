/* A plugin for filter 400, which stores a chunk as it is. It decodes as the variable PLUGIN says:
 * "short", "long", "fail", "crash", "abort" or "exit". With "choke", it aborts when it encodes. */
#include <hdf5.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FILTER_NUMBER 400
#define WRONG_BY_BYTES 8

H5PL_type_t H5PLget_plugin_type(void);
const void *H5PLget_plugin_info(void);

static bool is_asked(const char *fault)
{
    const char *asked = getenv("PLUGIN");

    return asked && strcmp(asked, fault) == 0;
}

static size_t run(unsigned flags, size_t count, const unsigned values[], size_t bytes,
                  size_t *capacity, void **buffer)
{
    (void)count, (void)values, (void)capacity, (void)buffer;

    bool decodes = flags & H5Z_FLAG_REVERSE;
    if (is_asked(decodes ? "abort" : "choke"))
        abort();
    if (!decodes)
        return bytes;

    if (is_asked("crash"))
        (void)raise(SIGSEGV);
    if (is_asked("exit"))
        exit(0);
    if (is_asked("short") || is_asked("long"))
        return is_asked("short") ? bytes - WRONG_BY_BYTES : bytes + WRONG_BY_BYTES;
    return is_asked("fail") ? 0 : bytes;
}

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void)
{
    static const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, FILTER_NUMBER, 1, 1,
                                        "faulty",         .filter = run};

    return &filter;
}
