#include "outside.h"

#include "storage_clock.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sys/resource.h>

#define PERIOD_NS 4000000

/* Stretches are joined if they are this alike; or this short, or one part in so many of the run. */
#define ALIKE_SHARE 0.1
#define SHORT_STRETCH_NS 10000000
#define STRETCHES_OF_RUN 1000

struct moment {
    uint64_t ns, real_ns; /* by the storage clock, and by the machine's */
    uint64_t cpu_ns;
    uint64_t hdf5_ns;
    const void *thread; /* and how often that had blocked */
    long blockings;
};

/* The start of the period that is running. The ledger's lock guards it. */
static struct moment latest;

static PER_THREAD char this_thread;

static uint64_t process_cpu_ns(void)
{
    struct timespec time;

    return clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) ? 0 : moment_ns(time);
}

static struct moment moment_now(const struct ledger *ledger)
{
    struct rusage usage;
    struct moment now = {.ns = storage_clock_now_ns(), .cpu_ns = process_cpu_ns()};
    now.real_ns = now.ns - storage_clock_ahead_ns;
    now.hdf5_ns = ledger ? ledger->busy_ns + ledger->stray_ns : 0;

    if (getrusage(RUSAGE_THREAD, &usage) == 0) {
        now.thread = &this_thread;
        now.blockings = usage.ru_nvcsw;
    }
    return now;
}

/* A thread that never blocked has at most waited for a core, which is part of its work. */
static uint64_t blocked_ns(const struct moment *from, const struct moment *to)
{
    if (to->thread && to->thread == from->thread && to->blockings == from->blockings)
        return 0;

    uint64_t ns = to->real_ns - min_u64(to->real_ns, from->real_ns);
    return ns - min_u64(ns, to->cpu_ns - from->cpu_ns);
}

static void add_stretch(struct ledger **ledger, uint64_t ns, uint64_t work_ns)
{
    struct ledger_stretch *last = ledger_item(*ledger, (*ledger)->latest_stretch);
    uint64_t short_ns =
        max_u64(SHORT_STRETCH_NS, ((*ledger)->last_ns - (*ledger)->first_ns) / STRETCHES_OF_RUN);
    if (ns == 0)
        return;

    bool joins =
        last && (last->ns + ns < short_ns || fabs((double)last->work_ns / (double)last->ns -
                                                  (double)work_ns / (double)ns) < ALIKE_SHARE);
    ledger_link added = joins ? 0 : recorder_allocate(ledger, sizeof *last);
    if (added) {
        last = ledger_item(*ledger, added);
        last->next = (*ledger)->latest_stretch;
        (*ledger)->latest_stretch = added;
    }
    if (last) {
        last->ns += ns;
        last->work_ns += work_ns;
    }
}

static void end_period(struct ledger **ledger)
{
    struct moment now = moment_now(*ledger);
    if (!latest.ns) /* another library's constructor has called HDF5 before ours has run */
        latest.ns = (*ledger)->first_ns;

    uint64_t ns = now.ns - latest.ns;
    uint64_t outside_ns = ns - min_u64(ns, now.hdf5_ns - latest.hdf5_ns);
    uint64_t waited_ns = min_u64(outside_ns, blocked_ns(&latest, &now));

    if (!(*ledger)->latest_stretch)
        (*ledger)->lead_ns = (*ledger)->first_ns - latest.ns;
    add_stretch(ledger, ns, ns - waited_ns);
    (*ledger)->stretched_hdf5_ns = now.hdf5_ns;
    latest = now;
}

void outside_count(struct ledger **ledger)
{
    if ((*ledger)->last_ns > latest.ns + PERIOD_NS || !(*ledger)->latest_stretch)
        end_period(ledger);
}

/* At exit; and before a fork, since the parent may only wait from then on. */
__attribute__((destructor)) static void end_period_now(void)
{
    int callers_errno = errno;
    struct ledger *ledger = recorder_try_lock();

    if (ledger) {
        end_period(&ledger);
        recorder_unlock();
    }
    errno = callers_errno;
}

static void start_afresh(void)
{
    latest = moment_now(NULL);
}

__attribute__((constructor)) static void on_load(void)
{
    int callers_errno = errno;

    if (recorder_settings()->recording) {
        if (!latest.ns)
            start_afresh();
        (void)pthread_atfork(end_period_now, NULL, start_afresh);
    }
    errno = callers_errno;
}
