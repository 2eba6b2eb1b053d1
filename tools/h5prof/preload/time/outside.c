/* Clocks say how much time there is, and samples only whose it is: the work outside HDF5 since the
 * last samples is divided among the next. So a loop's total does not depend on their luck. */
#include "h5prof/preload/time/time.h"

#include "base/map.h"
#include "h5prof/preload/record/record.h"
#include "h5prof/preload/samples/samples.h"
#include "h5prof/preload/sites/sites.h"
#include "preload/library.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#define PERIOD_NS 10000000 /* or up to the first call after a sample */

/* Stretches are joined if they are this alike; or as short as a period, or as one part in so many
 * of the run. */
#define ALIKE_SHARE 0.1
#define STRETCHES_OF_RUN 1000

/* Between calls that are this close on average, libc works for whoever has the other samples. */
#define CLOSE_CALLS_NS 2000

struct moment {
    uint64_t ns, real_ns; /* by the storage clock, and by the machine's */
    uint64_t hdf5_ns, io_ns;

    const void *thread; /* that noted it, with its CPU time and how often it had blocked */
    uint64_t thread_cpu_ns;
    long blockings;
    uint64_t process_cpu_ns;
};

/* The ledger's lock guards these. */
static struct {
    struct moment since; /* the start of the period */
    uint64_t calls;      /* in it */
    uint64_t unowned_ns; /* work that waits for samples */
    ledger_link site;    /* of the latest call */
    struct map owners;   /* from a hash to the link of a ledger_owner */
} process;

/* Without a wrapper, all that is outside HDF5 is the program's, and nothing is sampled. */
static bool has_wrapper;

static PER_THREAD char this_thread;

static struct moment moment_now(const struct ledger *ledger)
{
    struct moment now = {.ns = storage_clock_now_ns(), .thread_cpu_ns = thread_cpu_ns()};
    now.real_ns = now.ns - storage_clock_ahead_ns;
    now.hdf5_ns = ledger ? ledger->busy_ns + ledger->stray_ns : 0;
    now.io_ns = ledger ? ledger->time.io_ns : 0;

    struct timespec time;
    struct rusage usage;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) == 0)
        now.process_cpu_ns = moment_ns(time);
    if (getrusage(RUSAGE_THREAD, &usage) == 0) {
        now.thread = &this_thread;
        now.blockings = usage.ru_nvcsw;
    }
    return now;
}

static uint64_t less(uint64_t ns, uint64_t taken_ns)
{
    return ns - min_u64(ns, taken_ns);
}

/* A thread that never blocked has at most waited for a core, which is part of its work. Threads
 * that are not sampled, as those of BLAS, must not hide the waits of one that is. */
static uint64_t blocked_ns(const struct moment *from, const struct moment *to)
{
    bool is_same = to->thread && to->thread == from->thread;
    if (is_same && to->blockings == from->blockings)
        return 0;

    bool is_alone = is_same && sample_timer_threads() == 1 && sample_timer_runs_here();
    return less(less(to->real_ns, from->real_ns),
                is_alone ? less(to->thread_cpu_ns, from->thread_cpu_ns)
                         : less(to->process_cpu_ns, from->process_cpu_ns));
}

/* Some of the blocking may have been in HDF5's I/O. The samples tell how much. */
static uint64_t waited_ns(const struct moment *now, uint64_t outside_ns, uint64_t sampled_ns)
{
    uint64_t blocked = blocked_ns(&process.since, now);
    uint64_t least_ns = less(blocked, now->io_ns - process.since.io_ns);

    return min_u64(outside_ns, max_u64(least_ns, min_u64(blocked, less(outside_ns, sampled_ns))));
}

static void add_stretch(struct ledger **ledger, uint64_t ns, uint64_t wait_ns)
{
    struct ledger_stretch *last = ledger_item(*ledger, (*ledger)->latest_stretch);
    uint64_t work_ns = less(ns, wait_ns);
    uint64_t short_ns =
        max_u64(PERIOD_NS, ((*ledger)->last_ns - (*ledger)->first_ns) / STRETCHES_OF_RUN);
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

/* A long wait is where there were no samples. */
static void add_stretches(struct ledger **ledger, const struct samples *samples, uint64_t ns,
                          uint64_t wait_ns)
{
    if (wait_ns < PERIOD_NS) {
        add_stretch(ledger, ns, wait_ns);
        return;
    }

    uint64_t before_ns = min_u64(ns, less(samples->quiet_from_ns, process.since.real_ns));
    uint64_t quiet_ns = min_u64(ns - before_ns, samples->quiet_until_ns - samples->quiet_from_ns);
    uint64_t other_ns = less(wait_ns, quiet_ns);
    uint64_t early_ns =
        other_ns ? (uint64_t)((double)other_ns * (double)before_ns / (double)(ns - quiet_ns)) : 0;

    add_stretch(ledger, before_ns, early_ns);
    add_stretch(ledger, quiet_ns, wait_ns - other_ns);
    add_stretch(ledger, ns - before_ns - quiet_ns, less(other_ns, early_ns));
}

static void add_to_owner(struct ledger **ledger, enum owner whose, ledger_link site,
                         const char *package, uint64_t ns)
{
    if (ns == 0 || whose == OWNER_UNKNOWN)
        return;

    uint64_t *link = map_at(&process.owners, hash_text(mix64(mix64(site) + whose), package));
    if (link && !*link) {
        *link = recorder_allocate(ledger, sizeof(struct ledger_owner));
        struct ledger_owner *added = ledger_item(*ledger, (ledger_link)*link);
        if (!added)
            return;

        *added =
            (struct ledger_owner){.next = (*ledger)->latest_owner, .site = site, .owner = whose};
        snprintf(added->package, sizeof added->package, "%s", package);
        (*ledger)->latest_owner = (ledger_link)*link;
    }

    struct ledger_owner *owner = link ? ledger_item(*ledger, (ledger_link)*link) : NULL;
    if (owner)
        owner->ns += ns;
}

/* The wrapper that has made the latest call. */
static const char *lowest_wrapper(const struct ledger *ledger)
{
    static const char *const names[INTERFACES] = {
        [INTERFACE_C] = "HDF5's high-level or C++ library",
        [INTERFACE_FORTRAN] = "HDF5's Fortran library",
        [INTERFACE_NETCDF_C] = "netCDF",
        [INTERFACE_NETCDF_FORTRAN] = "netCDF",
        [INTERFACE_H5PY] = "h5py",
        [INTERFACE_NETCDF_PYTHON] = "netCDF4",
        [INTERFACE_PYTABLES] = "tables",
    };
    const struct ledger_site *site = ledger_item(ledger, process.site);

    return site && names[site->lowest] ? names[site->lowest] : "";
}

/* Corrects a sample's owner by the compiled code that ran. */
static void settle(const struct ledger *ledger, struct sample *sample, bool calls_are_close)
{
    struct code_object object = {.path = ""};
    bool calls_hdf5 = sample->instruction && samples_instruction_calls_hdf5(sample->instruction);
    if (!calls_hdf5 && sample->address)
        (void)code_object_find(sample->address, &object);

    struct code_origin origin = origin_of_object(object.path);
    if (calls_hdf5 || origin.role == ROLE_STORES) {
        sample->owner = OWNER_WRAPPER;
        snprintf(sample->package, sizeof sample->package, "%s", lowest_wrapper(ledger));
    } else if (*origin.package) {
        sample->owner = OWNER_PACKAGE;
        memcpy(sample->package, origin.package, sizeof sample->package);
    } else if (origin.role == ROLE_COMPUTES && sample->owner == OWNER_WRAPPER) {
        sample->owner = OWNER_PACKAGE;
        stpcpy(sample->package, "libm or BLAS");
    } else if (origin.role == ROLE_SERVES && calls_are_close && !sample->place) {
        sample->cpu_ns = 0;
    }
}

static void give_to_samples(struct ledger **ledger, struct samples *samples, bool calls_are_close)
{
    ARENA_SCOPE;
    uint64_t cpu_ns = 0;
    for (size_t i = 0; i < samples->count; i++) {
        settle(*ledger, &samples->items[i], calls_are_close);
        cpu_ns += samples->items[i].cpu_ns;
    }
    if (cpu_ns == 0)
        return;

    double scale = (double)process.unowned_ns / (double)cpu_ns;
    process.unowned_ns = 0;
    for (const struct sample *each = samples->items; each < samples->items + samples->count;
         each++) {
        ledger_link site = each->owner == OWNER_WRAPPER ? process.site : 0;
        const char *place = each->is_of_task ? task_line_read() : NULL;
        if (place || each->place)
            site = sites_python_line(ledger, place ? place : each->place);
        add_to_owner(ledger, each->owner, site, each->package,
                     (uint64_t)((double)each->cpu_ns * scale));
    }
}

static void end_period(struct ledger **ledger)
{
    struct moment now = moment_now(*ledger);
    struct samples *samples = samples_hold(now.real_ns);
    if (!samples)
        return;

    /* Another library's constructor may call HDF5 before ours has run. */
    if (!process.since.ns)
        process.since.ns = process.since.real_ns = (*ledger)->first_ns;
    if (!(*ledger)->latest_stretch)
        (*ledger)->lead_ns = less((*ledger)->first_ns, process.since.ns);

    uint64_t sampled_ns = 0;
    for (size_t i = 0; i < samples->count; i++)
        sampled_ns += samples->items[i].cpu_ns;

    uint64_t ns = now.ns - process.since.ns;
    uint64_t outside_ns = less(ns, now.hdf5_ns - process.since.hdf5_ns);
    uint64_t wait_ns = waited_ns(&now, outside_ns, sampled_ns);
    uint64_t import_wait_ns = min_u64(wait_ns, samples->import_wait_ns);
    add_stretches(ledger, samples, ns, wait_ns - import_wait_ns);
    add_to_owner(ledger, OWNER_START, 0, "", import_wait_ns);

    if (!has_wrapper)
        add_to_owner(ledger, OWNER_PROGRAM, 0, "", outside_ns - wait_ns);
    else if (sample_timer_runs_here() || samples->count > 0)
        process.unowned_ns += outside_ns - wait_ns;
    else
        (*ledger)->lacks_samples |= sample_timer_threads() == 0;
    give_to_samples(ledger, samples, outside_ns < process.calls * CLOSE_CALLS_NS);
    samples_release();

    (*ledger)->stretched_hdf5_ns = now.hdf5_ns;
    process.since = now;
    process.calls = 0;
}

void outside_count(struct ledger **ledger, ledger_link site)
{
    process.site = site;
    process.calls++;

    bool meets_wrapper = !has_wrapper && sites_have_wrapper();
    if (samples_are_waiting() || (*ledger)->last_ns > process.since.ns + PERIOD_NS ||
        !(*ledger)->latest_stretch || meets_wrapper)
        end_period(ledger);

    has_wrapper |= meets_wrapper;
    if (has_wrapper)
        samples_start();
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

static void after_fork_in_child(void)
{
    int callers_errno = errno;

    map_free(&process.owners);
    memset(&process, 0, sizeof process);
    process.since = moment_now(NULL);
    samples_restart_after_fork();
    errno = callers_errno;
}

__attribute__((constructor)) static void on_load(void)
{
    int callers_errno = errno;

    if (recorder_settings()->recording &&
        pthread_atfork(end_period_now, NULL, after_fork_in_child) == 0) {
        if (!process.since.ns)
            process.since = moment_now(NULL);
        has_wrapper |= samples_start_for_python();
    }
    errno = callers_errno;
}
