/* The monotonic clock, and timers of CPU time. */
#include "gauge/gauge.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

#define NS_PER_S 1000000000U
#define US_PER_S 1000000U

/* Linux's ids for this process's CPU time as sampled at each timer tick: all of it, and the user
 * time alone. */
#define CLOCK_TICKS_ALL ((clockid_t)-8)
#define CLOCK_TICKS_USER ((clockid_t)-7)

/* The places in a timer's private arrays, which hold seconds. */
enum reading { WALL, USER, SYSTEM, TICKS_ALL, TICKS_USER, READINGS };

uint64_t gauge_tic(void)
{
    struct timespec now;

    /* It cannot fail: the clock and the address are valid. */
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t gauge_toc(uint64_t tic)
{
    return gauge_tic() - tic;
}

double gauge_bandwidth(uint64_t bytes, double seconds)
{
    return seconds > 0 ? (double)bytes / seconds : NAN;
}

static double wall_seconds(void)
{
    return (double)gauge_tic() / NS_PER_S;
}

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / US_PER_S;
}

static double timespec_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_S;
}

/* Takes every reading but WALL. */
static int read_cpu(double *readings)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage))
        return -1;

    struct timespec all;
    if (clock_gettime(CLOCK_TICKS_ALL, &all))
        return -1;

    struct timespec user;
    if (clock_gettime(CLOCK_TICKS_USER, &user))
        return -1;

    readings[USER] = timeval_seconds(usage.ru_utime);
    readings[SYSTEM] = timeval_seconds(usage.ru_stime);
    readings[TICKS_ALL] = timespec_seconds(all);
    readings[TICKS_USER] = timespec_seconds(user);
    return 0;
}

int gauge_timer_start(struct gauge_timer *timer)
{
    if (read_cpu(timer->begun_))
        return -1;

    /* Last here and first in the stop, so that the elapsed time leaves the other readings out. */
    timer->begun_[WALL] = wall_seconds();
    return 0;
}

int gauge_timer_stop(struct gauge_timer *timer)
{
    double now[READINGS] = {[WALL] = wall_seconds()};
    if (read_cpu(now))
        return -1;

    double *sum = timer->sum_;
    for (int i = 0; i < READINGS; i++)
        sum[i] += now[i] - timer->begun_[i];

    /* getrusage's total is exact, but it is split by the ticks of the whole process's life, which
     * smears one kind of work into the next. The ticks that fell inside this timer split it without
     * that bias. */
    double cpu_s = sum[USER] + sum[SYSTEM];
    if (sum[TICKS_ALL] > 0)
        timer->user_s = cpu_s * fmin(1, sum[TICKS_USER] / sum[TICKS_ALL]);
    else
        timer->user_s = sum[USER];

    timer->system_s = fmax(0, cpu_s - timer->user_s);
    timer->elapsed_s = sum[WALL];
    return 0;
}
