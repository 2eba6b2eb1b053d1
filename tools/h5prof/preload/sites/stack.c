#include "h5prof/preload/sites/internal.h"

#include "base/text.h"
#include "h5prof/preload/samples/samples.h"
#include "preload/library.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define MOST_FRAMES 40
#define MOST_KEPT_FRAMES 10 /* outside the wrappers */

/* INTERFACE_UNKNOWN unless it stands between a program and HDF5. */
static enum interface interface_of(const struct code_object *object)
{
    struct code_origin origin = origin_of_object(object->path);

    return origin.role == ROLE_STORES ? origin.interface : INTERFACE_UNKNOWN;
}

/* The stack from the caller outward. */
struct frames {
    void *room[MOST_FRAMES];
    void **next, **end;
};

static void unwind(const void *caller, struct frames *frames)
{
    frames->end = frames->room + backtrace(frames->room, MOST_FRAMES);

    frames->next = frames->room;
    while (frames->next < frames->end && *frames->next != caller)
        frames->next++;
}

/* Steps over the frames of wrappers, and gives the interface of the outermost. */
static enum interface pass_wrappers(struct frames *frames)
{
    enum interface outermost = INTERFACE_C;
    struct code_object object = {0};

    for (; frames->next < frames->end && !interface_is_python(outermost); frames->next++) {
        uintptr_t address = (uintptr_t)*frames->next;
        if (code_object_has(&object, address))
            continue;
        if (!code_object_find(address, &object))
            break;

        /* Our own frames lie between a wrapper's callback and its call of an iteration. */
        if (code_object_has(&object, (uintptr_t)pass_wrappers))
            continue;
        if (interface_of(&object) == INTERFACE_UNKNOWN)
            break;
        outermost = interface_of(&object);
    }
    return outermost;
}

static const char *own_executable(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);

    return text_format("%.*s", length < 0 ? 0 : (int)length, path);
}

/* The loader keeps a library's path as it was given, which may be from this process's folder. */
static const char *absolute_path(const struct code_object *object)
{
    char folder[PATH_MAX];
    if (!*object->path)
        return own_executable();
    if (*object->path == '/' || !getcwd(folder, sizeof folder))
        return object->path;
    return text_format("%s/%s", folder, object->path);
}

static const char *describe_frames(const struct frames *frames)
{
    const char *text = "";
    const char *path = "";
    struct code_object object = {0};

    for (void **at = frames->next; at < frames->end && at < frames->next + MOST_KEPT_FRAMES; at++) {
        uintptr_t address = (uintptr_t)*at;
        if (!code_object_has(&object, address)) {
            if (!code_object_find(address, &object))
                break;
            path = absolute_path(&object);
        }
        text = text_format("%s%zx %s\n", text, address - object.bias, path);
    }
    return text;
}

/* A wrapper that has let go of Python's lock takes it again as soon as the call returns, so we may
 * too. Other code may hold locks of its own meanwhile, as HDF5 does in a callback. */
static bool may_read_python(enum interface lowest, bool holds_hdf5s_lock)
{
    if (python_holds_lock())
        return true;
    return interface_is_python(lowest) && !holds_hdf5s_lock && python_can_take_lock();
}

bool stack_read(const void *caller, bool holds_hdf5s_lock, struct stack *stack)
{
    struct code_object object = {.path = ""};
    (void)code_object_find((uintptr_t)caller, &object);

    enum interface lowest = interface_of(&object);
    bool in_python_thread = python_runs_thread();
    *stack = (struct stack){.caller_is_shared = lowest != INTERFACE_UNKNOWN || in_python_thread};

    struct frames frames = {0};
    if (!interface_is_python(lowest)) {
        unwind(caller, &frames);
        lowest = pass_wrappers(&frames);
    }
    enum interface tool = interface_of_tool(program_invocation_short_name);
    stack->site = (struct call_site){.interface = tool ? tool : lowest, .lowest = lowest};

    stack->in_python = in_python_thread && may_read_python(lowest, holds_hdf5s_lock);
    bool is_innermost = false;
    if (stack->in_python)
        stack->text = python_read_place(&stack->site, &is_innermost);
    else if (tool)
        stack->text = program_invocation_short_name;
    else
        stack->text = interface_is_python(lowest) ? "" : describe_frames(&frames);
    if (is_innermost || (in_python_thread && !stack->in_python))
        samples_note_instruction();

    stack->hash = hash_text(
        mix64(stack->site.interface + INTERFACES * lowest) + stack->site.under_dask, stack->text);
    return *stack->text != '\0';
}
