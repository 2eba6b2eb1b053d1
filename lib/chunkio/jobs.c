#include "chunkio/jobs.h"

#include "base/arena.h"
#include "base/error.h"
#include "chunkio/pool.h"

#include <pthread.h>
#include <stdlib.h>

struct running_job {
    struct pool_work work; /* first, so that a helper can get from it to the rest */
    const struct job *job;
    size_t slots;

    /* The lock guards all that follows. */
    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    unsigned workers;
    size_t begun, committed;
    bool is_ready[SLOTS_PER_THREAD * MAX_THREADS];
    bool is_committing;
    bool has_failed;
    struct failure failure;
};

struct worker {
    struct running_job *running;
    unsigned number;
    struct coder *coder;
};

static struct task task_of(const struct worker *worker, size_t number)
{
    return (struct task){.number = number,
                         .thread = worker->number,
                         .coder = worker->coder,
                         .slot = (unsigned)(number % worker->running->slots)};
}

/* These are called with the lock held, up to take_tasks. */
static bool note_result(struct running_job *running, bool succeeded)
{
    if (succeeded || running->has_failed)
        return succeeded;

    running->has_failed = true;
    running->failure = error_hand_over();
    pthread_cond_broadcast(&running->slot_freed);
    return false;
}

static bool run_unlocked(struct running_job *running, int (*step)(void *, const struct task *),
                         const struct task *task)
{
    pthread_mutex_unlock(&running->lock);
    bool succeeded = step(running->job->context, task) == 0;
    pthread_mutex_lock(&running->lock);

    return note_result(running, succeeded);
}

static void run_aside_unlocked(struct running_job *running)
{
    pthread_mutex_unlock(&running->lock);
    bool succeeded = running->job->aside.run(running->job->aside.context) == 0;
    pthread_mutex_lock(&running->lock);

    (void)note_result(running, succeeded);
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

static void take_tasks(struct running_job *running, struct coder *coder, bool is_caller)
{
    ARENA_SCOPE;
    pthread_mutex_lock(&running->lock);
    const struct worker *worker =
        &(struct worker){running, is_caller ? 0 : ++running->workers, coder};

    if (is_caller && running->job->aside.run)
        run_aside_unlocked(running);

    while (wait_for_task(running)) {
        struct task task = task_of(worker, running->begun++);
        if (!run_unlocked(running, running->job->work, &task) || !running->job->commit)
            continue;

        running->is_ready[task.slot] = true;
        commit_ready_tasks(worker);
    }
    pthread_mutex_unlock(&running->lock);
}

static void help(struct pool_work *work, struct coder *coder)
{
    take_tasks((struct running_job *)work, coder, false);
    free(error_hand_over().message);
}

int job_run(const struct job *job, unsigned threads, struct coder *coder)
{
    unsigned count = (unsigned)max_u64(1, min_u64(threads, job->tasks));
    struct running_job running = {
        .work.help = help,
        .job = job,
        .slots = (size_t)SLOTS_PER_THREAD * count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
    };

    for (unsigned helpers = 1; helpers < count && pool_call(&running.work, count - 1);)
        helpers++;
    take_tasks(&running, coder, true);
    pool_dismiss(&running.work);

    if (!running.has_failed)
        return 0;
    error_take_over(running.failure);
    return -1;
}
