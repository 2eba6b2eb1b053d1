/* A moment is divided among the processes that work in it, by how much each does. So one that only
 * waits for others takes nothing, and a moment in which all wait is the program's. */
#include "h5prof/merge/internal.h"

#include "base/memory.h"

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
        bucket->processes = scale > 0 ? fmax(1, 1 / scale) : 1;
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

static int join_outside(struct profile *profile)
{
    struct map numbers = {0};
    size_t count = 0;

    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_bucket *each = &profile->outside[i];
        uint64_t key = mix64(mix64(each->site) + each->owner);
        uint64_t *number = map_at(&numbers, hash_text(key, each->package ? each->package : ""));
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

static int find_places_of_datasets(struct profile *profile)
{
    struct map spent = {0}; /* from a dataset and a site to the time of their reads and writes */

    for (size_t i = 0; i < profile->bucket_count; i++) {
        const struct bucket *bucket = &profile->buckets[i];
        if (bucket->site == NO_INDEX || bucket->dataset == NO_INDEX)
            continue;

        struct dataset_time *time = &profile->dataset_times[bucket->dataset];
        const char *place = profile->sites.items[bucket->site].site.place;
        bool opens = bucket->operation == OPERATION_DATASET && bucket->count > 0;
        if ((opens && !time->place) || (bucket->operation == OPERATION_RESIZE && !time->place_ns))
            time->place = place;
        if (bucket->operation != OPERATION_READ && bucket->operation != OPERATION_WRITE)
            continue;

        uint64_t *ns = map_at(&spent, mix64(bucket->dataset) + bucket->site);
        if (!ns)
            break;

        *ns += (uint64_t)(bucket_hdf5_seconds(bucket) * NS_PER_S);
        if (*ns >= time->place_ns) {
            time->place = place;
            time->place_ns = *ns;
        }
    }

    map_free(&spent);
    return error_status() ? -1 : 0;
}

static struct elapsed_parts parts_of(const struct bucket *bucket)
{
    enum bucket_operation operation = bucket->operation;
    bool is_metadata = operation != OPERATION_READ && operation != OPERATION_WRITE &&
                       operation != OPERATION_RESIZE && operation != OPERATION_OTHER;
    struct elapsed_parts parts = {0};

    for (size_t kind = 0; kind < COST_KINDS; kind++)
        *(is_metadata && kind == COST_LIBRARY ? &parts.metadata_s : &parts.seconds[kind]) =
            bucket->seconds[kind];
    return parts;
}

int profile_divide_time(struct profile *profile, double elapsed_s)
{
    profile->dataset_times = memory_new(profile->dataset_count, sizeof *profile->dataset_times);
    if (!profile->dataset_times || scale_processes(profile, elapsed_s) || join_outside(profile))
        return -1;

    for (size_t i = 0; i < profile->bucket_count; i++) {
        const struct bucket *bucket = &profile->buckets[i];
        struct elapsed_parts parts = parts_of(bucket);

        elapsed_parts_add(&profile->elapsed, &parts);
        if (bucket->site != NO_INDEX)
            elapsed_parts_add(&profile->sites.items[bucket->site].elapsed, &parts);
        if (bucket->dataset != NO_INDEX)
            elapsed_parts_add(&profile->dataset_times[bucket->dataset].elapsed, &parts);
    }
    return find_places_of_datasets(profile);
}
