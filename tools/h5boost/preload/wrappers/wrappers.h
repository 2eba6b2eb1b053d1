/* The functions that stand in for HDF5's: reads.c has those that may be served, writes.c those that
 * change a dataset, and watched.c the rest. */
#ifndef H5BOOST_PRELOAD_WRAPPERS_WRAPPERS_H
#define H5BOOST_PRELOAD_WRAPPERS_WRAPPERS_H

#include "h5boost/preload/serve.h"
#include "h5boost/preload/write/write.h"

#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of declarations */
/* clang-format off */
#define STAND_IN(name, ...) \
    EXPORTED herr_t name(__VA_ARGS__); \
    herr_t name(__VA_ARGS__)

/* Calls HDF5's own function of that name, in `library`. */
#define OWN(name, ...) \
    (library->replaced[FUNCTION_##name] \
         ? ((__typeof__(&name))library->replaced[FUNCTION_##name])(__VA_ARGS__) : -1)

/* The same call, to be made later. Its arguments are given as words. */
#define OWN_CALL(name, id, ...) \
    ((struct own_call){library, library->replaced[FUNCTION_##name], id, {__VA_ARGS__}})
#define WORD(value) ((uintptr_t)(value))
#define SOURCE_WORDS WORD(source), WORD(function), WORD(line)
#define ONE_WORDS WORD(id), WORD(type), WORD(memory), WORD(file), WORD(list)
#define MANY_WORDS WORD(count), WORD(ids), WORD(types), WORD(memories), WORD(files), WORD(list)

#define SOURCE const char *source, const char *function, unsigned line
#define ONE hid_t id, hid_t type, hid_t memory, hid_t file, hid_t list
#define MANY size_t count, hid_t *ids, hid_t *types, hid_t *memories, hid_t *files, hid_t list
#define FIRST_OF_MANY (count > 0 && ids ? ids[0] : list)
#define CHUNK hid_t id, hid_t list, const hsize_t *start, uint32_t *skipped, void *into
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

/* It ends the process in doubt, since a call that went to the wrong one would give another
 * dataset's values. */
struct hdf5_library *library_owning(const void *caller, hid_t id);

/* At a flush or a close, after which the next write has to be seen. */
void end_pass_of_writes(void);

#endif
