#include "base/workers.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <pthread.h>

struct running_job {
    const struct job *job;
    size_t slots;

    /* The lock guards all that follows. */
    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    size_t begun, committed;
    bool is_ready[SLOTS_PER_THREAD * MAX_THREADS];
    bool is_committing;
    bool has_failed;
    struct failure failure;
};

struct worker {
    struct running_job *running;
    unsigned number;
    pthread_t thread;
};

static struct task task_of(const struct worker *worker, size_t number)
{
    return (struct task){.number = number,
                         .thread = worker->number,
                         .slot = (unsigned)(number % worker->running->slots)};
}

/* Each of the next three is called with the lock held. */
static bool run_unlocked(struct running_job *running, int (*step)(void *, const struct task *),
                         const struct task *task)
{
    pthread_mutex_unlock(&running->lock);
    bool succeeded = step(running->job->context, task) == 0;
    pthread_mutex_lock(&running->lock);

    if (succeeded || running->has_failed)
        return succeeded;

    running->has_failed = true;
    running->failure = error_hand_over();
    pthread_cond_broadcast(&running->slot_freed);
    return false;
}

static void commit_ready_tasks(const struct worker *worker)
{
    struct running_job *running = worker->running;
    if (running->is_committing)
        return;

    running->is_committing = true;
    while (!running->has_failed && running->is_ready[running->committed % running->slots]) {
        struct task task = task_of(worker, running->committed);
        (void)run_unlocked(running, running->job->commit, &task);

        running->is_ready[task.slot] = false;
        running->committed++;
        pthread_cond_broadcast(&running->slot_freed);
    }
    running->is_committing = false;
}

static bool wait_for_task(struct running_job *running)
{
    while (!running->has_failed && running->begun < running->job->tasks) {
        if (!running->job->commit || running->begun < running->committed + running->slots)
            return true;
        pthread_cond_wait(&running->slot_freed, &running->lock);
    }
    return false;
}

static void take_tasks(const struct worker *worker)
{
    ARENA_SCOPE;
    struct running_job *running = worker->running;

    pthread_mutex_lock(&running->lock);
    while (wait_for_task(running)) {
        struct task task = task_of(worker, running->begun++);
        if (!run_unlocked(running, running->job->work, &task) || !running->job->commit)
            continue;

        running->is_ready[task.slot] = true;
        commit_ready_tasks(worker);
    }
    pthread_mutex_unlock(&running->lock);
}

static void *run_thread(void *worker)
{
    take_tasks(worker);
    error_clear();
    return NULL;
}

int workers_run(const struct job *job, unsigned threads)
{
    size_t count = max_u64(1, min_u64(threads, job->tasks));
    struct worker *workers = memory_new(count, sizeof *workers);
    if (!workers)
        return -1;

    struct running_job running = {
        .job = job,
        .slots = SLOTS_PER_THREAD * count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
    };
    for (unsigned i = 0; i < count; i++)
        workers[i] = (struct worker){.running = &running, .number = i};

    /* Where the system allows no more threads, those that there are do all the work. */
    size_t started = 1;
    while (started < count &&
           pthread_create(&workers[started].thread, NULL, run_thread, &workers[started]) == 0)
        started++;

    take_tasks(&workers[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);

    if (!running.has_failed)
        return 0;
    error_take_over(running.failure);
    return -1;
}
