#include "gauge/gauge.h"

#include <math.h>
#include <sys/resource.h>
#include <time.h>

/* Linux's ids for this process's CPU time as sampled at each timer tick: all of it, and the user
 * part. */
#define CLOCK_TICKS_ALL ((clockid_t)-8)
#define CLOCK_TICKS_USER ((clockid_t)-7)

enum reading { WALL, USER, SYSTEM, TICKS_ALL, TICKS_USER, READINGS };

uint64_t gauge_tic(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC,
                        &now); /* cannot fail: the clock and the address are valid */
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t gauge_toc(uint64_t tic)
{
    return gauge_tic() - tic;
}

double gauge_bandwidth(uint64_t bytes, double seconds)
{
    return seconds > 0 ? (double)bytes / seconds : NAN;
}

static int read_cpu(double *readings)
{
    struct rusage usage;
    struct timespec all, user;
    if (getrusage(RUSAGE_SELF, &usage) || clock_gettime(CLOCK_TICKS_ALL, &all) ||
        clock_gettime(CLOCK_TICKS_USER, &user))
        return -1;
    readings[USER] = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
    readings[SYSTEM] = (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6;
    readings[TICKS_ALL] = (double)all.tv_sec + (double)all.tv_nsec / 1e9;
    readings[TICKS_USER] = (double)user.tv_sec + (double)user.tv_nsec / 1e9;
    return 0;
}

int gauge_timer_start(struct gauge_timer *timer)
{
    if (read_cpu(timer->begun_))
        return -1;
    timer->begun_[WALL] = (double)gauge_tic() / 1e9;
    return 0;
}

int gauge_timer_stop(struct gauge_timer *timer)
{
    double now[READINGS] = {[WALL] = (double)gauge_tic() / 1e9};
    double *sum = timer->sum_;
    if (read_cpu(now))
        return -1;
    for (int i = 0; i < READINGS; i++)
        sum[i] += now[i] - timer->begun_[i];
    /* getrusage's total is exact, but it is split by the ticks of the whole process's life, which
     * smears one kind of work into the next. The ticks that fell inside this timer split it without
     * that bias. */
    double cpu = sum[USER] + sum[SYSTEM];
    timer->user_s =
        sum[TICKS_ALL] > 0 ? cpu * fmin(1, sum[TICKS_USER] / sum[TICKS_ALL]) : sum[USER];
    timer->system_s = fmax(0, cpu - timer->user_s);
    timer->elapsed_s = sum[WALL];
    return 0;
}
