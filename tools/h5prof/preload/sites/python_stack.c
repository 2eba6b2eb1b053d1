#include "h5prof/preload/sites/internal.h"

#include "base/text.h"
#include "h5prof/preload/samples/samples.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/types.h>

#define MOST_FRAMES 200
#define MOST_FRAMES_ABOVE 16 /* the user's innermost, among which its callers are looked for */

typedef struct py_object py_object;

/* clang-format off */
#define PYTHON_CALLS(X) \
    X(int, Py_IsInitialized, (void)) \
    X(void, Py_DecRef, (py_object *)) \
    X(void *, PyGILState_GetThisThreadState, (void)) \
    X(void *, PyInterpreterState_Head, (void)) \
    X(void *, PyInterpreterState_Main, (void)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int)) \
    X(void, PyErr_Fetch, (py_object **, py_object **, py_object **)) \
    X(void, PyErr_Restore, (py_object *, py_object *, py_object *)) \
    X(py_object *, PyEval_GetFrame, (void)) \
    X(py_object *, PyFrame_GetBack, (py_object *)) \
    X(py_object *, PyFrame_GetCode, (py_object *)) \
    X(int, PyFrame_GetLineNumber, (py_object *)) \
    X(py_object *, PyObject_GetAttrString, (py_object *, const char *)) \
    X(py_object *, PyObject_CallObject, (py_object *, py_object *)) \
    X(int, PyObject_IsTrue, (py_object *)) \
    X(py_object *, PyUnicode_EncodeFSDefault, (py_object *)) \
    X(char *, PyBytes_AsString, (py_object *)) \
    X(py_object *, PySys_GetObject, (const char *)) \
    X(int, PyDict_Next, (py_object *, ssize_t *, py_object **, py_object **))

/* From 3.10 on. Before 3.11, reading a frame makes no object that could start a collection. */
#define COLLECTOR_CALLS(X) \
    X(int, PyGC_Disable, (void)) \
    X(int, PyGC_Enable, (void))

/* One function, by its name from 3.13 on and by that before. */
#define ACTIVE_STATE_CALLS(X) \
    X(void *, PyThreadState_GetUnchecked, (void)) \
    X(void *, _PyThreadState_UncheckedGet, (void))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define DECLARE(result, name, parameters) result(*name) parameters;
#define LOOK_UP(result, name, parameters)                                                          \
    python.name = (result(*) parameters)dlsym(RTLD_DEFAULT, #name);
#define REQUIRE(result, name, parameters) python.is_there = python.is_there && python.name;

/* NOLINTEND(bugprone-macro-parentheses) */

static struct {
    PYTHON_CALLS(DECLARE)
    COLLECTOR_CALLS(DECLARE)
    ACTIVE_STATE_CALLS(DECLARE)
    bool is_there;
} python;

static void find_python(void)
{
    PYTHON_CALLS(LOOK_UP)
    COLLECTOR_CALLS(LOOK_UP)
    ACTIVE_STATE_CALLS(LOOK_UP)
    (void)dlerror(); /* a symbol that is missing is no error of the program's */

    python.is_there = python.PyThreadState_GetUnchecked || python._PyThreadState_UncheckedGet;
    PYTHON_CALLS(REQUIRE)
}

bool python_runs_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    return pthread_once(&once, find_python) == 0 && python.is_there && python.Py_IsInitialized() &&
           python.PyGILState_GetThisThreadState();
}

/* PyGILState_Check would always say yes, once there has been a second interpreter. */
bool python_holds_lock(void)
{
    if (!python_runs_thread())
        return false;

    void *active = python.PyThreadState_GetUnchecked ? python.PyThreadState_GetUnchecked()
                                                     : python._PyThreadState_UncheckedGet();
    return active == python.PyGILState_GetThisThreadState();
}

/* The newest is listed first. */
static bool has_one_interpreter(void)
{
    return python.PyInterpreterState_Head() == python.PyInterpreterState_Main();
}

/* Older versions know only a thread's first interpreter. If it holds the lock for another, it would
 * wait for itself. */
bool python_can_take_lock(void)
{
    return python_runs_thread() && (python.PyThreadState_GetUnchecked || has_one_interpreter());
}

/* A new reference; or NULL if sys lacks the function, or that fails. */
static py_object *call_in_sys(const char *name)
{
    py_object *function = python.PySys_GetObject(name);

    return function ? python.PyObject_CallObject(function, NULL) : NULL;
}

/* In a free-threaded build they run on while we have the lock. */
static bool other_threads_wait(void)
{
    py_object *has_lock = call_in_sys("_is_gil_enabled");
    bool do_wait = !has_lock || python.PyObject_IsTrue(has_lock) > 0;

    python.Py_DecRef(has_lock);
    return do_wait;
}

/* Notes in the site which wrapper it is, if it is one. */
static enum author author_of(const char *path, struct call_site *site)
{
    struct code_origin origin = origin_of_source(path);

    site->under_dask |= origin_runs_tasks(&origin);
    site->opens_for_each_call |=
        origin.interface == INTERFACE_H5NETCDF || origin.interface == INTERFACE_ANNDATA;
    if (origin.interface > site->interface)
        site->interface = origin.interface;
    return origin.author;
}

struct place {
    enum author author;
    const char *text;
    unsigned frames; /* that were looked at, up to the user's */
    unsigned frames_above, callers;
};

/* Takes the frame's place if that is more likely to be the user's; or else as a caller of that. */
static void consider_frame(py_object *frame, struct call_site *site, struct place *best)
{
    py_object *code = python.PyFrame_GetCode(frame);
    py_object *name = python.PyObject_GetAttrString(code, "co_filename");
    py_object *bytes = name ? python.PyUnicode_EncodeFSDefault(name) : NULL;
    const char *path = bytes ? python.PyBytes_AsString(bytes) : NULL;

    bool is_above = best->author == AUTHOR_USER;
    enum author author =
        path ? author_of(path, is_above ? &(struct call_site){0} : site) : AUTHOR_NONE;

    ++*(is_above ? &best->frames_above : &best->frames);
    if (author > best->author) {
        best->author = author;
        best->text = text_format("%s:%d", path, python.PyFrame_GetLineNumber(frame));
    } else if (author == AUTHOR_USER) {
        best->callers++;
        best->text = text_format("%s" CALLED_BY "%s:%d", best->text, path,
                                 python.PyFrame_GetLineNumber(frame));
    }

    python.Py_DecRef(bytes);
    python.Py_DecRef(name);
    python.Py_DecRef(code);
}

static void consider_stack(py_object *innermost, struct call_site *site, struct place *best)
{
    py_object *held = NULL;
    py_object *frame = innermost;

    for (unsigned count = 0; frame && count < MOST_FRAMES; count++) {
        consider_frame(frame, site, best);
        if (best->callers == MOST_CALLERS || best->frames_above == MOST_FRAMES_ABOVE)
            break;

        frame = python.PyFrame_GetBack(frame);
        python.Py_DecRef(held);
        held = frame;
    }
    python.Py_DecRef(held);
}

/* A worker of a pool has no frame of the user's. The line that waits for it is in the oldest
 * thread, which is listed last. */
static void consider_main_thread(struct place *best)
{
    py_object *frames = call_in_sys("_current_frames");
    if (!frames)
        return;

    py_object *oldest = NULL;
    ssize_t position = 0;
    while (python.PyDict_Next(frames, &position, NULL, &oldest))
        continue;

    consider_stack(oldest, &(struct call_site){0}, best);
    python.Py_DecRef(frames);
}

const char *python_read_place(struct call_site *site, bool *is_innermost)
{
    int lock_state = python.PyGILState_Ensure();
    py_object *error_type, *error, *traceback;
    python.PyErr_Fetch(&error_type, &error, &traceback);

    /* A collection could close HDF5's objects, and so erase the error stack of a call that has
     * failed. A free-threaded build starts none here, and its other threads would see the pause. */
    bool is_alone = other_threads_wait();
    bool was_collecting = is_alone && python.PyGC_Disable && python.PyGC_Disable();

    struct place best = {.text = ""};
    consider_stack(python.PyEval_GetFrame(), site, &best);
    *is_innermost = best.frames == 1;

    /* Reading the frames of a thread that runs, or of another interpreter, can crash. */
    if (best.author < AUTHOR_USER && is_alone && has_one_interpreter())
        consider_main_thread(&best);

    const char *parents = best.author < AUTHOR_USER && site->under_dask ? task_line_read() : NULL;

    /* No sample may fall in the making of a small graph. The line that opens its file then serves.
     */
    static bool has_offered_line;
    if (best.author == AUTHOR_USER && site->interface == INTERFACE_XARRAY && !site->under_dask &&
        !has_offered_line) {
        has_offered_line = true;
        task_line_publish(best.text);
    }

    python.PyErr_Restore(error_type, error, traceback);
    if (was_collecting)
        (void)python.PyGC_Enable();
    python.PyGILState_Release(lock_state);
    return parents ? parents : best.text;
}
