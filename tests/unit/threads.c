/* The core on several threads at once: each must get what one alone does, and see nothing of the
 * others. CI also runs this under ThreadSanitizer. cmocka's assertions are for the main thread. */
#include "unit.h"

#include "advice/diagnosis/diagnosis.h"
#include "chunkio/jobs.h"
#include "dataset/create.h"
#include "dataset/input.h"
#include "dataset/inspect.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 200
#define ROW_ELEMENTS 4096
#define CHUNK_ROWS 64

struct trial {
    unsigned number;
    pthread_barrier_t *barrier;
    bool right;
    bool released; /* it left nothing in the thread's outermost arena */
    struct findings findings;
    struct io_counts counts;
    void (*work)(struct trial *trial);
};

static void *run_trial(void *context)
{
    struct trial *trial = context;

    pthread_barrier_wait(trial->barrier);
    trial->work(trial);
    trial->released = !arena_current()->latest;
    error_clear();
    return NULL;
}

static void run_together(void (*work)(struct trial *trial), struct trial trials[static THREADS])
{
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;

    assert_int_equal(pthread_barrier_init(&barrier, NULL, THREADS), 0);
    for (unsigned i = 0; i < THREADS; i++) {
        trials[i] = (struct trial){.number = i, .barrier = &barrier, .work = work};
        assert_int_equal(pthread_create(&threads[i], NULL, run_trial, &trials[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(pthread_barrier_destroy(&barrier), 0);

    for (unsigned i = 0; i < THREADS; i++) {
        assert_true(trials[i].right);
        assert_true(trials[i].released);
    }
    assert_int_equal(error_status(), STATUS_DONE);
}

/* Every thread has failed before any looks at its failure. */
static void fail_in_step(struct trial *trial)
{
    trial->right = true;

    for (unsigned round = 0; round < ROUNDS; round++) {
        ARENA_SCOPE;
        const char *expected = text_format("thread %u, round %u", trial->number, round);
        (void)fail("thread %u, round %u", trial->number, round);

        pthread_barrier_wait(trial->barrier);
        trial->right &= strcmp(error_message(), expected) == 0;
        error_clear();
    }
}

static void each_thread_has_its_own_failure_and_text(void **state)
{
    struct trial trials[THREADS];

    run_together(fail_in_step, trials);
}

/* Each trial has a dataset of another size. */
static struct dataset dataset_of(const struct trial *trial)
{
    struct dataset dataset = dataset_plain();

    dataset.layout.shape =
        (struct shape){2, {(uint64_t)CHUNK_ROWS * (trial->number + 1), ROW_ELEMENTS}};
    dataset_set_chunk(&dataset, &(struct shape){2, {CHUNK_ROWS, ROW_ELEMENTS / 8}});
    return dataset;
}

/* Reads rows with a cache of half the chunks that a row touches. */
static void diagnose_rows(struct trial *trial)
{
    struct dataset dataset = dataset_of(trial);
    struct pattern rows = {.shape = dataset.layout.shape, .window = {2, {1, ROW_ELEMENTS}}};
    struct pattern_source windows;
    struct stream stream = {.source = pattern_open(&windows, &rows), .typical = rows, .weight = 1};
    struct model_workload workload = {
        .setup.layout = dataset.layout,
        .setup.cache = {4 * layout_chunk_bytes(&dataset.layout), USUAL_SLOTS, USUAL_W0},
        .setup.stored.size_ratio = 1,
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .costs = &usual_costs,
    };

    struct tuning tuning;
    struct what_if what_if;
    if (tuning_search(&workload, &tuning) || what_if_try(&workload, &tuning, NULL, &what_if))
        return;
    trial->right = diagnose_model(&dataset, &(struct program){0}, &what_if, &trial->findings) == 0;
}

static void assert_same_finding(const struct findings *together, const struct findings *alone)
{
    assert_int_equal(together->count, 1);
    assert_int_equal(alone->count, 1);

    for (size_t i = 0; i < alone->count; i++) {
        assert_string_equal(together->items[i].code, "cache-too-small");
        assert_string_equal(together->items[i].message, alone->items[i].message);
        assert_string_equal(together->items[i].fix, alone->items[i].fix);
    }
}

static void advice_is_the_same_on_threads_as_alone(void **state)
{
    struct trial trials[THREADS];
    run_together(diagnose_rows, trials);

    for (unsigned i = 0; i < THREADS; i++) {
        struct trial alone = {.number = i};
        diagnose_rows(&alone);
        assert_same_finding(&trials[i].findings, &alone.findings);

        findings_free(&alone.findings);
        findings_free(&trials[i].findings);
    }
}

static int write_file(const char *path, const struct dataset *dataset, struct io_counts *counts)
{
    H5_AUTO hid_t access = counting_access(counts);
    H5_AUTO hid_t file = H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access);
    H5_AUTO hid_t id = create_dataset(dataset, file, "x", NULL);
    const void *zeros = arena_new(arena_current(), layout_bytes(&dataset->layout), 1);

    return H5Dwrite(id, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, zeros) < 0 ? -1 : 0;
}

static int inspect_file(const char *path, struct dataset *dataset)
{
    H5_AUTO hid_t file = input_open(path, NULL);
    H5_AUTO hid_t id = H5Dopen2(file, "x", H5P_DEFAULT);

    return inspect_dataset(&linked_hdf5, id, INSPECT_ALL, arena_current(), dataset);
}

static void write_and_inspect(struct trial *trial)
{
    ARENA_SCOPE;
    const char *path = text_format("thread-%d-%u.h5", (int)getpid(), trial->number);
    struct dataset written = dataset_of(trial);
    struct dataset found = {0};

    if (h5_start_thread() || write_file(path, &written, &trial->counts))
        return;
    if (inspect_file(path, &found) == 0)
        trial->right = shape_equal(&found.layout.shape, &written.layout.shape);
    trial->right &= unlink(path) == 0;
}

static void each_file_has_its_own_counts(void **state)
{
    hbool_t thread_safe = false;
    assert_int_equal(h5_start(NULL), 0);
    assert_true(H5is_library_threadsafe(&thread_safe) >= 0);
    if (!thread_safe)
        skip();

    struct trial trials[THREADS];
    run_together(write_and_inspect, trials);

    for (unsigned i = 0; i < THREADS; i++) {
        struct dataset dataset = dataset_of(&trials[i]);
        assert_int_equal(trials[i].counts.raw.written_bytes, layout_bytes(&dataset.layout));
        assert_int_equal(trials[i].counts.raw.write_calls, layout_chunks(&dataset.layout));
    }
}

struct numbered_work {
    size_t in_slot[THREADS * SLOTS_PER_THREAD];
    size_t committed;
    size_t failing;
};

static int note_number(void *context, const struct task *task)
{
    struct numbered_work *work = context;

    work->in_slot[task->slot] = task->number;
    return task->number == work->failing ? fail("task %zu failed", task->number) : 0;
}

static int commit_in_order(void *context, const struct task *task)
{
    struct numbered_work *work = context;

    return work->in_slot[task->slot] == work->committed++ ? 0 : fail("out of order");
}

static void workers_commit_in_order_until_one_fails(void **state)
{
    struct numbered_work work = {.failing = SIZE_MAX};
    struct job job = {ROUNDS, &work, note_number, .commit = commit_in_order};
    assert_int_equal(job_run(&job, THREADS, NULL), 0);
    assert_int_equal(work.committed, ROUNDS);

    work = (struct numbered_work){.failing = 77};
    assert_int_equal(job_run(&job, THREADS, NULL), -1);
    assert_string_equal(error_message(), "task 77 failed");
    assert_true(work.committed <= work.failing);
    error_clear();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thread_has_its_own_failure_and_text),
        cmocka_unit_test(advice_is_the_same_on_threads_as_alone),
        cmocka_unit_test(each_file_has_its_own_counts),
        cmocka_unit_test(workers_commit_in_order_until_one_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
