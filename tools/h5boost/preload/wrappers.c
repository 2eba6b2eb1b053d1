/* The functions that stand in for HDF5's. */
#include "base/error.h"
#include "gauge/gauge.h"
#include "h5boost/preload/history/history.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"
#include "serve.h"

#include <stdio.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)

static const char *const function_names[] = {
    [FUNCTION_READ] = "H5Dread",
    [FUNCTION_REFRESH_DATASET] = "H5Drefresh",
    [FUNCTION_REFRESH_OBJECT] = "H5Orefresh",
    [FUNCTION_REFRESH_OBJECT_ASYNC] = "H5Orefresh_async",
    [FUNCTION_SET_LINK_ACCESS] = "H5Pset_elink_fapl",
#define UNSEEN(name, kind, id, parameters, arguments) [FUNCTION_##name] = #name,
#include "h5boost/preload/call/unseen.def"
    NULL,
};

EXPORTED herr_t H5Dread(hid_t id, hid_t memory_type, hid_t memory_space, hid_t file_space,
                        hid_t transfer_list, void *buffer);
EXPORTED herr_t H5Drefresh(hid_t id);
EXPORTED herr_t H5Orefresh(hid_t id);
EXPORTED herr_t H5Orefresh_async(const char *source, const char *function, unsigned line, hid_t id,
                                 hid_t events);
EXPORTED herr_t H5Pset_elink_fapl(hid_t list, hid_t file_access);

/* A call that went to the wrong one would give another dataset's values. */
static struct hdf5_library *library_owning(const void *caller, hid_t id)
{
    struct hdf5_library *library = library_for_id(caller, id, function_names);
    if (library)
        return library;

    fputs(
        "h5boost: cannot tell which HDF5 library a call is for; run this program without h5boost\n",
        stderr);
    _exit(STATUS_FAILED);
}

static herr_t read_and_count(const struct read *read)
{
    uint64_t tic = gauge_tic();
    enum reason reason = serve(read);
    herr_t result = reason == REASON_NONE ? 0 : read_by_hdf5(read);

    shared_counts->reads[reason]++;
    shared_counts->read_ns[reason] += gauge_toc(tic);
    return result;
}

herr_t H5Dread(hid_t id, hid_t memory_type, hid_t memory_space, hid_t file_space,
               hid_t transfer_list, void *buffer)
{
    const struct read read = {
        .library = library_owning(CALLER, id),
        .id = id,
        .memory_type = memory_type,
        .memory_space = memory_space,
        .file_space = file_space,
        .transfer_list = transfer_list,
        .buffer = buffer,
    };

    if (shared_counts)
        return read_and_count(&read);
    return serve(&read) == REASON_NONE ? 0 : read_by_hdf5(&read);
}

static herr_t refresh(const void *caller, enum function function, hid_t id)
{
    const struct hdf5_library *library = library_owning(caller, id);
    herr_t result = ((herr_t(*)(hid_t))library->replaced[function])(id);

    serve_forget_ids(library);
    return result;
}

herr_t H5Drefresh(hid_t id)
{
    return refresh(CALLER, FUNCTION_REFRESH_DATASET, id);
}

herr_t H5Orefresh(hid_t id)
{
    return refresh(CALLER, FUNCTION_REFRESH_OBJECT, id);
}

herr_t H5Orefresh_async(const char *source, const char *function, unsigned line, hid_t id,
                        hid_t events)
{
    const struct hdf5_library *library = library_owning(CALLER, id);
    void (*own)(void) = library->replaced[FUNCTION_REFRESH_OBJECT_ASYNC];
    if (!own)
        return -1;

    herr_t result = ((herr_t(*)(const char *, const char *, unsigned, hid_t, hid_t))own)(
        source, function, line, id, events);
    serve_forget_ids(library);
    return result;
}

herr_t H5Pset_elink_fapl(hid_t list, hid_t file_access)
{
    struct hdf5_library *library = library_owning(CALLER, list);
    herr_t result =
        ((herr_t(*)(hid_t, hid_t))library->replaced[FUNCTION_SET_LINK_ACCESS])(list, file_access);

    if (result >= 0)
        independent_note_link_access(library, file_access);
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define UNSEEN(name, kind, id, parameters, arguments)                                              \
    EXPORTED herr_t name parameters;                                                               \
    herr_t name parameters                                                                         \
    {                                                                                              \
        void (*own)(void) = library_owning(CALLER, id)->replaced[FUNCTION_##name];                 \
        held_note_unseen(kind);                                                                    \
        return own ? ((herr_t(*) parameters)own)arguments : -1;                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "h5boost/preload/call/unseen.def"
