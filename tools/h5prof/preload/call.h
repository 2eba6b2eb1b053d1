/* One call of a profiled function, from entry to return. HDF5 is asked about a call only after it
 * has succeeded, since any question would erase the error stack of one that failed. */
#ifndef PRELOAD_CALL_H
#define PRELOAD_CALL_H

#include "datasets.h"

struct arguments {
    hid_t id;
    const char *name;
    hid_t *list; /* the access list, which an override replaces */
    size_t count;
    const hid_t *ids, *types, *memories, *spaces;
    bool whole_file;
};

/* Reused from call to call: begin() in call.c must set every field. */
struct call {
    struct library *library;
    enum function function;
    enum role role;
    struct dataset *dataset; /* whose raw data it moves, where that is one known dataset */
    uint64_t file;           /* the key of the file that it flushes, or 0 */
    bool past_raw;           /* a flush has got to the metadata, which comes last */
    uint64_t begun_ns, ns, inner_ns, io_ns;
    struct file_io io;
    hid_t own_list;
};

/* NULL if the call is not recorded. Neither changes errno. */
struct call *call_enter(struct library *library, enum function function, enum role role,
                        struct arguments *arguments);
void call_leave(struct call *call, const struct arguments *arguments, int64_t result);
/* The thread's innermost call, or NULL. */
struct call *call_current(void);

/* Replaces the call's access list with one that has the cache that h5prof was given. */
void override_cache(struct call *call, struct arguments *arguments);
void override_end(struct call *call, bool succeeded);
/* After H5close, whose ids will be used again. */
void override_forget(void);

/* Accounts for a successful read or write of one dataset. Describes its selection in `text`, unless
 * NULL. */
void transfer_account(struct call *call, const struct arguments *arguments, size_t which,
                      struct label *text);

/* Under --verbose: the object's name must be taken before a call that closes it. */
void say_object(const struct call *call, const struct arguments *arguments);
void say_call(const struct call *call, const char *selection, bool succeeded);

/* Whether a block that HDF5 moves is metadata, as told by its content. */
bool sniff_metadata(const uint8_t *block, size_t bytes);

#endif
