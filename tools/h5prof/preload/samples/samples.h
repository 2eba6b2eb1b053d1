/* The stage that samples what threads do between HDF5's calls. Most of it runs in a signal handler,
 * so it allocates nothing and waits for no lock. */
#ifndef H5PROF_PRELOAD_SAMPLES_H
#define H5PROF_PRELOAD_SAMPLES_H

#include "h5prof/ledger.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* --- Whose code a file is. A signal handler may ask. */

/* From the least likely to be what the user wrote to the most. */
enum author {
    AUTHOR_NONE,
    AUTHOR_PYTHON,
    AUTHOR_LIBRARY,       /* one that is known here */
    AUTHOR_OTHER_PACKAGE, /* which may be the program itself, installed */
    AUTHOR_GENERATED,     /* such as <string>, which is also the name of -c's argument */
    AUTHOR_USER,
};

/* What it does with HDF5. */
enum package_role {
    ROLE_NONE,
    ROLE_IMPORTS,
    ROLE_SERVES,      /* its time is that of a wrapper that calls it, or else its own */
    ROLE_WRAPS,       /* it may or may not be on its way to HDF5 */
    ROLE_CALLS_TASKS, /* and so has the time of one that is compiled, such as a ufunc */
    ROLE_SCHEDULES,   /* like a wrapper, but compiled code under it is a task's */
    ROLE_STORES,      /* all that it calls is for HDF5 */
    ROLE_COMPUTES,    /* arithmetic, even under a wrapper */
};

struct code_origin {
    enum author author;
    enum package_role role;
    enum interface interface;
    char package[PACKAGE_NAME_BYTES]; /* or "" */
};

/* For a Python file. */
struct code_origin origin_of_source(const char *path);

/* For an executable or a shared library. */
struct code_origin origin_of_object(const char *path);

/* For a program's name; INTERFACE_UNKNOWN unless it is a known tool's. Not in a signal handler. */
enum interface interface_of_tool(const char *name);

static inline bool origin_runs_tasks(const struct code_origin *origin)
{
    return strcmp(origin->package, "dask") == 0 || strcmp(origin->package, "distributed") == 0;
}

/* --- The user's line that has handed tasks to dask. A worker in another process has no frame of
 * the user's, and finds the line in a file among the ledgers. */

/* PATH:LINE. A signal handler may call it. */
void task_line_publish(const char *place);

/* The latest, in the current arena; or NULL. */
const char *task_line_read(void);

/* --- Interrupts a thread now and then, in a way that its program does not notice.
 *
 * The timer runs on the thread's CPU time, and the kernel acts on it only on the way back to user
 * mode, so it interrupts no system call. Its signal is one that is ignored by default, and that the
 * program is told is unused. It rests while the thread blocks that signal, and stops for good if
 * the program takes it. */

/* Runs in a signal handler, with the address that was interrupted and the thread's CPU time. */
typedef void (*sample_taker)(uintptr_t address, uint64_t cpu_ns);

/* For the calling thread, unless it has been tried. Only one thread at a time may call it. */
void sample_timer_start(sample_taker take);

/* In a child of fork, which has no timers. */
void sample_timer_forget(void);

/* How many threads have one that works; and whether the calling thread has. */
unsigned sample_timer_threads(void);
bool sample_timer_runs_here(void);

uint64_t thread_cpu_ns(void);

/* --- What a thread was doing each time that its timer found no thread in HDF5. */

extern atomic_bool samples_hdf5_is_busy;

/* Samples that are alike. */
struct sample {
    enum owner owner;
    char package[PACKAGE_NAME_BYTES];
    const char *place; /* PATH:LINE of the user's line in Python; or NULL */
    uint64_t cpu_ns;   /* that they stand for */
    bool is_of_task;   /* of dask's, in a process where no line of the user's waits for it */

    /* Compiled code has no frames, so these may show another owner. Each may be 0. */
    uintptr_t address;
    uint64_t instruction; /* of the user's line */
};

struct samples {
    struct sample *items;
    size_t count;
    uint64_t import_wait_ns;                /* blocked between two samples of imports */
    uint64_t quiet_from_ns, quiet_until_ns; /* the longest time without one, by gauge_tic */
};

/* At load. Gives whether the program is Python, and then starts. */
bool samples_start_for_python(void);

/* For the calling thread. It needs the ledger's lock, and does little after the first time. */
void samples_start(void);

void samples_restart_after_fork(void);

/* Whether any wait to be taken. */
bool samples_are_waiting(void);

/* Those since the last time, until samples_release; or NULL while one is being added. */
struct samples *samples_hold(uint64_t now_ns);
void samples_release(void);

/* A wrapper that is compiled has no frame, but the instruction that calls it tells it from the rest
 * of its line. This notes the calling thread's, during a call of HDF5. */
void samples_note_instruction(void);
bool samples_instruction_calls_hdf5(uint64_t instruction);

#endif
