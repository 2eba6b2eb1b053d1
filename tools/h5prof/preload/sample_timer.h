/* Interrupts a thread now and then, in a way that its program does not notice.
 *
 * The timer runs on the thread's CPU time, and the kernel acts on it only on the way back to user
 * mode, so it interrupts no system call. Its signal is one that is ignored by default, and that the
 * program is told is unused. It rests while the thread blocks that signal, and stops for good if
 * the program takes it. */
#ifndef H5PROF_PRELOAD_SAMPLE_TIMER_H
#define H5PROF_PRELOAD_SAMPLE_TIMER_H

#include <stdbool.h>
#include <stdint.h>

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

#endif
