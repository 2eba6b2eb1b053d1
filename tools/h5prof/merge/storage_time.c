#include "h5prof/merge/merge.h"

#include <stdlib.h>

#define NOTED_SHARE 0.1

/* A process's end, by the real clock. */
struct ending {
    uint64_t real_ns;
    size_t process;
};

static int by_real_time(const void *left, const void *right)
{
    return compare_u64(&((const struct ending *)left)->real_ns,
                       &((const struct ending *)right)->real_ns);
}

static int by_first_ns(const void *left, const void *right)
{
    return compare_u64(&(*(struct process *const *)left)->first_ns,
                       &(*(struct process *const *)right)->first_ns);
}

static void to_real_clock(struct process *process)
{
    const struct storage_waits *waits = &process->storage;
    uint64_t ahead_ns = waits->inherited_ns + waits->added_ns;

    process->first_ns -= waits->inherited_ns;
    process->last_ns =
        max_u64(process->first_ns, process->last_ns - min_u64(process->last_ns, ahead_ns));
}

/* Gives how much later the last process ends. Afterwards a process's inherited_ns is its delay. */
static uint64_t delay_processes(struct profile *profile, struct process **by_start,
                                const struct ending *endings)
{
    uint64_t ended_ns = 0, most_ns = 0;
    size_t next = 0;

    for (size_t i = 0; i < profile->process_count; i++) {
        struct process *process = by_start[i];

        for (; next < profile->process_count && endings[next].real_ns < process->first_ns; next++) {
            const struct storage_waits *ended = &profile->processes[endings[next].process].storage;
            ended_ns = max_u64(ended_ns, ended->inherited_ns + ended->added_ns);
        }

        /* Ranks run side by side, whatever their hosts' clocks say. */
        struct storage_waits *waits = &process->storage;
        if (process->rank == UNKNOWN)
            waits->inherited_ns = max_u64(waits->inherited_ns, ended_ns);

        process->first_ns += waits->inherited_ns;
        process->last_ns += waits->inherited_ns + waits->added_ns;
        most_ns = max_u64(most_ns, waits->inherited_ns + waits->added_ns);
    }
    return most_ns;
}

static int find_delay(struct profile *profile, uint64_t *delay_ns)
{
    ARENA_SCOPE;
    size_t count = profile->process_count;
    struct process **by_start = arena_new(arena_current(), count, sizeof(struct process *));
    struct ending *endings = arena_new(arena_current(), count, sizeof *endings);
    if (!by_start || !endings)
        return -1;

    for (size_t i = 0; i < count; i++) {
        to_real_clock(&profile->processes[i]);
        by_start[i] = &profile->processes[i];
        endings[i] = (struct ending){.real_ns = by_start[i]->last_ns, .process = i};
    }
    qsort(by_start, count, sizeof(struct process *), by_first_ns);
    qsort(endings, count, sizeof *endings, by_real_time);

    *delay_ns = delay_processes(profile, by_start, endings);
    return 0;
}

/* HDF5 gathers small reads of contiguous data in a sieve buffer, except through a file object. */
static bool relies_on_sieve(const struct profiled_dataset *profiled)
{
    const struct usage *usage = &profiled->usage;

    return !profiled->chunked && usage->io.read_calls > 0 &&
           (usage->reads > 2 * usage->io.read_calls ||
            usage->io.read_bytes > 2 * usage->requested_read_bytes);
}

static void note_sieve(const struct profile *profile, struct messages *messages)
{
    for (size_t i = 0; i < profile->dataset_count; i++) {
        if (!relies_on_sieve(&profile->datasets[i]))
            continue;

        messages_note(messages,
                      "HDF5 gathers the small reads of '%s' into fewer requests, but not through a "
                      "Python file object, as from fsspec. To predict for one, profile the program "
                      "with h5py.File(open(path, \"rb\")).",
                      profiled_dataset_name(&profile->datasets[i]));
        return;
    }
}

int storage_time_of(struct profile *profile, double measured_s, struct messages *messages,
                    struct storage_time *time)
{
    uint64_t delay_ns, excess_ns = 0;
    if (find_delay(profile, &delay_ns))
        return -1;

    *time = (struct storage_time){.measured_s = measured_s,
                                  .predicted_s = measured_s + (double)delay_ns / NS_PER_S};
    for (size_t i = 0; i < profile->process_count; i++) {
        time->requests += profile->processes[i].storage.requests;
        time->bytes += profile->processes[i].storage.bytes;
        excess_ns = max_u64(excess_ns, profile->processes[i].storage.excess_ns);
    }

    if ((double)excess_ns / NS_PER_S > NOTED_SHARE * time->predicted_s)
        messages_warn(messages,
                      "requests were slower here than on that storage, so the prediction is about "
                      "%s too long; profile a local copy",
                      label_seconds((double)excess_ns / NS_PER_S).text);
    if (!profile_saw_all_io(profile))
        messages_warn(messages, "the prediction leaves out the I/O that could not be seen");

    note_sieve(profile, messages);
    return 0;
}
