/* The functions that stand in for HDF5's. */
#include "call.h"

#include <errno.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define WRAPPER(result_type, name, role, parameters, passed, ...)                                  \
    EXPORTED result_type name parameters;                                                          \
    result_type name parameters                                                                    \
    {                                                                                              \
        int cause = errno;                                                                         \
        struct library *library = library_for(__builtin_return_address(0));                        \
        errno = cause;                                                                             \
        if (!library || !library->real[F_##name])                                                  \
            return -1;                                                                             \
        struct arguments arguments = {__VA_ARGS__};                                                \
        struct call *call = call_enter(library, F_##name, role, &arguments);                       \
        result_type result = ((result_type(*) parameters)library->real[F_##name])passed;           \
        if (call)                                                                                  \
            call_leave(call, &arguments, result);                                                  \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PROFILED_FUNCTIONS(WRAPPER)
