/* What the stage's files share. */
#ifndef H5PROF_PRELOAD_SAMPLES_INTERNAL_H
#define H5PROF_PRELOAD_SAMPLES_INTERNAL_H

#include "h5prof/preload/samples/samples.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* --- Python's frames, read from its memory without its lock or its functions, so that a signal
 * handler can. The kernel does the reading, so a frame that is half built or gone only fails to be
 * read. One thread at a time may use these. */

/* Not in a handler. Gives whether the process has a Python whose frames can be read so. */
bool python_frames_prepare(void);

/* The state of the calling thread; or 0 if it is not Python's. */
uintptr_t python_frames_thread(void);

struct python_frame {
    uintptr_t outer; /* where the next one is; or 0 */
    uint64_t code;   /* tells its function from all others, past and present */
    int64_t offset;  /* of its instruction, in bytes */

    /* private */
    uintptr_t path, lines;
    int32_t first_line;
};

/* Sets `outer` to a thread's innermost frame. */
bool python_frames_begin(uintptr_t thread, struct python_frame *frame);

/* Steps out: gives 1, or 0 after the last frame, or -1 for one that cannot be read. */
int python_frames_next(struct python_frame *frame);

bool python_frames_path(const struct python_frame *frame, char *path, size_t room);

/* 0 if it has none. */
int python_frames_line(const struct python_frame *frame);

#endif
