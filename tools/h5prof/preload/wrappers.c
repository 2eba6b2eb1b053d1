/* The functions that stand in for those of HDF5's that are followed: one for each row of
 * functions.h. */
#include "call.h"

/* Where a tail call hides the caller, the id may tell which of two libraries is meant. */
static struct hdf5_library *library_meant(const void *caller, hid_t id)
{
    struct hdf5_library *owner = library_for_id(caller, id, function_names);

    return owner ? owner : library_for(caller, function_names);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define WRAPPER(result_type, name, kind, parameters, passed, ...)                                  \
    EXPORTED result_type name parameters;                                                          \
    result_type name parameters                                                                    \
    {                                                                                              \
        const void *caller = __builtin_return_address(0);                                          \
        struct arguments arguments = {__VA_ARGS__};                                                \
        struct hdf5_library *library = library_meant(caller, arguments.id);                        \
        if (!library || !library->replaced[FUNCTION_##name])                                       \
            return -1;                                                                             \
                                                                                                   \
        struct call *call = call_enter(library, caller, FUNCTION_##name, kind, &arguments);        \
        result_type result =                                                                       \
            ((result_type(*) parameters)library->replaced[FUNCTION_##name])passed;                 \
        if (call)                                                                                  \
            call_leave(call, &arguments, result);                                                  \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FOLLOWED_FUNCTIONS(WRAPPER)
