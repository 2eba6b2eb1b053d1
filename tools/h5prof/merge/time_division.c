/* A moment is divided among the processes that work in it, by how much each does. So one that only
 * waits for others takes nothing, and a moment in which all wait is the program's. */
#include "h5prof/merge/internal.h"

#include <math.h>
#include <stdlib.h>

/* To load a program and to tear it down. More time that no process has seen may be anyone's. */
#define MOST_LOADING_S 0.1

/* A moment at which a process begins to work at another pace: the share of its time that it works.
 */
struct change {
    double at_s;
    size_t process;
    double pace;
    int alive; /* 1 at its start, and -1 at its end */
};

static int by_moment(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;

    return (a->at_s > b->at_s) - (a->at_s < b->at_s);
}

/* Hosts' clocks differ, so each is read from the first call on that host. */
static int list_changes(const struct profile *profile, struct change *changes, size_t *count)
{
    struct map origins = {0};

    for (size_t i = 0; i < profile->process_count; i++) {
        const struct process *process = &profile->processes[i];
        uint64_t *origin_ns = map_at(&origins, hash_text(0, process->host));
        if (!origin_ns)
            break;
        if (!*origin_ns)
            *origin_ns = process->first_ns;

        double at_s = seconds_of(process->first_ns) - seconds_of(*origin_ns + process->lead_ns);
        int alive = 1;
        for (size_t j = 0; j < process->stretch_count; j++) {
            const struct ledger_stretch *stretch = &process->stretches[j];
            if (stretch->ns == 0)
                continue;

            double pace = (double)stretch->work_ns / (double)stretch->ns;
            changes[(*count)++] = (struct change){at_s, i, pace, alive};
            at_s += seconds_of(stretch->ns);
            alive = 0;
        }
        changes[(*count)++] = (struct change){at_s, i, 0, alive - 1};
    }

    map_free(&origins);
    return error_status() ? -1 : 0;
}

struct portion {
    double pace;
    double since;   /* the sweep's `worth` at its latest change */
    double seconds; /* of the elapsed time */
};

#define LEAST_PACE 1e-6 /* below it, a sum of paces is an error of rounding */

/* The processes are taken to wait at the same moments, so the share of a moment that is work is the
 * mean of their paces, weighted by those paces. Gives the time in which any was alive. */
static double sweep(const struct change *changes, size_t count, struct portion *portions)
{
    double paces = 0, squares = 0, covered_s = 0;
    double worth = 0; /* the elapsed time that a process at full pace would have had so far */
    int alive = 0;

    for (size_t i = 0; i < count; i++) {
        double passed_s = i > 0 ? changes[i].at_s - changes[i - 1].at_s : 0;
        covered_s += alive > 0 ? passed_s : 0;
        worth += paces > LEAST_PACE ? passed_s * fmin(1, fmax(0, squares) / (paces * paces)) : 0;

        struct portion *portion = &portions[changes[i].process];
        double pace = changes[i].pace;
        portion->seconds += portion->pace * (worth - portion->since);
        paces += pace - portion->pace;
        squares += pace * pace - portion->pace * portion->pace;
        portion->pace = pace;
        portion->since = worth;
        alive += changes[i].alive;
    }
    return covered_s;
}

/* Until the buckets are joined, `processes` is the time that a bucket's own process took. */
static void scale_process(struct profile *profile, size_t which, double elapsed_s)
{
    const struct process *process = &profile->processes[which];
    size_t first_bucket = which > 0 ? process[-1].bucket_end : 0;
    size_t first_outside = which > 0 ? process[-1].outside_end : 0;

    double own_s = 0;
    for (size_t i = first_bucket; i < process->bucket_end; i++)
        own_s += bucket_seconds(&profile->buckets[i]);
    for (size_t i = first_outside; i < process->outside_end; i++)
        own_s += profile->outside[i].seconds;
    double scale = own_s > 0 ? elapsed_s / own_s : 0;

    for (size_t i = first_bucket; i < process->bucket_end; i++) {
        struct bucket *bucket = &profile->buckets[i];
        bucket->processes = bucket_seconds(bucket);
        for (size_t kind = 0; kind < COST_KINDS; kind++)
            bucket->seconds[kind] *= scale;
    }
    for (size_t i = first_outside; i < process->outside_end; i++)
        profile->outside[i].seconds *= scale;
}

static int scale_processes(struct profile *profile, double elapsed_s)
{
    ARENA_SCOPE;
    size_t most = profile->process_count, count = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        most += profile->processes[i].stretch_count;

    struct change *changes = arena_new(arena_current(), most + 1, sizeof *changes);
    struct portion *portions =
        arena_new(arena_current(), profile->process_count + 1, sizeof *portions);
    if (!changes || !portions || list_changes(profile, changes, &count))
        return -1;
    qsort(changes, count, sizeof *changes, by_moment);

    /* A process may outlive the command. */
    double covered_s = sweep(changes, count, portions);
    double fit = covered_s > elapsed_s ? elapsed_s / covered_s : 1;

    struct outside_bucket waiting = {OWNER_PROGRAM, NO_INDEX, .seconds = covered_s * fit};
    struct outside_bucket unseen = {OWNER_UNKNOWN, NO_INDEX, .seconds = elapsed_s - covered_s};
    if (covered_s > 0 && unseen.seconds < MOST_LOADING_S)
        unseen.owner = OWNER_START;

    for (size_t i = 0; i < profile->process_count; i++) {
        scale_process(profile, i, portions[i].seconds * fit);
        waiting.seconds -= portions[i].seconds * fit;
    }
    return profile_add_outside(profile, waiting) || profile_add_outside(profile, unseen) ? -1 : 0;
}

static void add_to_bucket(struct bucket *into, const struct bucket *from)
{
    if (bucket_seconds(from) > bucket_seconds(into)) {
        into->interface = from->interface;
        into->lowest = from->lowest;
    }

    into->count += from->count;
    into->requested_bytes += from->requested_bytes;
    file_io_add(&into->io, &from->io);
    into->reread_bytes += from->reread_bytes;
    into->processes += from->processes;
    for (size_t kind = 0; kind < COST_KINDS; kind++)
        into->seconds[kind] += from->seconds[kind];
}

static uint64_t key_of(const uint64_t *parts, size_t count)
{
    uint64_t key = 0;

    for (size_t i = 0; i < count; i++)
        key = mix64(key + parts[i] + 1);
    return key;
}

static int join_buckets(struct profile *profile)
{
    struct map numbers = {0};
    size_t count = 0;

    for (size_t i = 0; i < profile->bucket_count; i++) {
        const struct bucket *each = &profile->buckets[i];
        const uint64_t parts[] = {each->site,      each->dataset, each->file,
                                  each->operation, each->paths,   each->function};
        uint64_t *number = map_at(&numbers, key_of(parts, COUNT_OF(parts)));
        if (!number)
            break;

        if (*number) {
            add_to_bucket(&profile->buckets[*number - 1], each);
        } else {
            profile->buckets[count] = *each;
            *number = ++count;
        }
    }

    profile->bucket_count = count;
    for (struct bucket *each = profile->buckets; count > 0; each++, count--) {
        double seconds = bucket_seconds(each);
        each->processes = seconds > 0 ? fmax(1, each->processes / seconds) : 1;
    }
    map_free(&numbers);
    return error_status() ? -1 : 0;
}

static int join_outside(struct profile *profile)
{
    struct map numbers = {0};
    size_t count = 0;

    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_bucket *each = &profile->outside[i];
        const uint64_t parts[] = {each->owner, each->site,
                                  each->package ? hash_text(0, each->package) : 0};
        uint64_t *number = map_at(&numbers, key_of(parts, COUNT_OF(parts)));
        if (!number)
            break;

        if (*number) {
            profile->outside[*number - 1].seconds += each->seconds;
        } else {
            profile->outside[count] = *each;
            *number = ++count;
        }
    }

    profile->outside_count = count;
    map_free(&numbers);
    return error_status() ? -1 : 0;
}

int profile_divide_time(struct profile *profile, double elapsed_s)
{
    if (scale_processes(profile, elapsed_s) || join_buckets(profile) || join_outside(profile))
        return -1;

    for (size_t i = 0; i < profile->bucket_count; i++) {
        const struct bucket *bucket = &profile->buckets[i];
        struct clock_time time = {bucket_seconds(bucket), bucket->seconds[COST_WRAPPER]};

        if (bucket->site != NO_INDEX)
            clock_time_add(&profile->sites.items[bucket->site].clock, time);
        if (bucket->dataset != NO_INDEX)
            clock_time_add(&profile->datasets[bucket->dataset].clock, time);
    }
    return 0;
}
