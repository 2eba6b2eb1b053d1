/* Merging made-up rank records into a report. With a number of ranks as its argument, it prints the
 * seconds for that. */
#include "report/document/document.h"
#include "team/rank_records.h"
#include "unit.h"

#include <stdlib.h>

#define SLOW_RANK 77
#define SLOW_S 3.0
#define USUAL_S 1.0
#define USER_S 0.5
#define SYSTEM_S 0.25

/* Calls of a second that differ by a microsecond at most: a naive variance would lose that. */
#define CALLS_PER_RANK 3
#define CALL_NS 1000000000U
#define JITTER_NS 1000

#define FEW_RANKS 10000
#define MANY_RANKS 100000
#define MAX_RECORD_BYTES 192
#define MAX_JSON_BYTES_PER_RANK 2048

/* Jansson's, since the latest merge began. */
static uint64_t allocations;
static uint64_t allocated_bytes;

static void *counting_malloc(size_t bytes)
{
    allocations++;
    allocated_bytes += bytes;
    return malloc(bytes);
}

static double call_ns(size_t call)
{
    return (double)(CALL_NS + mix64(call) % JITTER_NS);
}

static struct rank_records make_records(size_t count)
{
    struct rank_records ranks = {.records = calloc(count, sizeof *ranks.records), .count = count};
    assert_non_null(ranks.records);

    for (size_t rank = 0; rank < count; rank++) {
        ranks.records[rank] = (struct rank_record){
            .host = "host",
            .elapsed_s = rank == SLOW_RANK ? SLOW_S : USUAL_S,
            .user_s = USER_S,
            .system_s = SYSTEM_S,
            .figures = {rank},
        };
        for (size_t i = 0; i < CALLS_PER_RANK; i++)
            gauge_stats_add(&ranks.records[rank].ns, call_ns(CALLS_PER_RANK * rank + i));
    }
    return ranks;
}

static void assert_stats_merge_to_the_whole(const struct rank_records *ranks)
{
    struct gauge_stats merged = {0};
    for (size_t rank = 0; rank < ranks->count; rank++)
        gauge_stats_merge(&merged, &ranks->records[rank].ns);

    struct gauge_stats whole = {0};
    for (size_t call = 0; call < CALLS_PER_RANK * ranks->count; call++)
        gauge_stats_add(&whole, call_ns(call));

    assert_near(gauge_stats_stddev(&merged) / gauge_stats_stddev(&whole), 1, 1e-6);
}

/* Checks the result, and returns the seconds that rank 0 would spend on it. */
static double merge(size_t count)
{
    struct rank_records ranks = make_records(count);
    json_auto_t *report = json_object();
    json_auto_t *row = json_object();
    assert_stats_merge_to_the_whole(&ranks);

    allocations = 0;
    allocated_bytes = 0;
    uint64_t tic = gauge_tic();
    struct gauge_timer timer = rank_records_summarize(&ranks);
    ranks_add(report, row, &ranks, KEYS(KEY_bytes));
    double seconds = (double)gauge_toc(tic) / NS_PER_S;
    rank_records_free(&ranks);

    double mean_s = (SLOW_S + USUAL_S * (double)(count - 1)) / (double)count;
    assert_near(timer.elapsed_s, SLOW_S, 0);
    assert_near(timer.user_s, USER_S * (double)count, 0);
    assert_near(timer.system_s, SYSTEM_S * (double)count, 0);
    assert_near(get_real(row, KEY_slowest_rank), SLOW_RANK, 0);
    assert_near(get_real(row, KEY_imbalance), SLOW_S / mean_s - 1, 1e-9);

    assert_int_equal(json_array_size(get_value(report, KEY_ranks)), count);
    assert_near(get_real(ranks_latest_row(report, count - 1), KEY_bytes), count - 1, 0);
    return seconds;
}

static void work_and_size_are_the_same_for_each_rank(void **state)
{
    assert_true(sizeof(struct rank_record) <= MAX_RECORD_BYTES);

    merge(FEW_RANKS);
    double allocations_per_rank = (double)allocations / FEW_RANKS;

    merge(MANY_RANKS);
    assert_near((double)allocations / MANY_RANKS, allocations_per_rank, 0.01);
    assert_true(allocated_bytes / MANY_RANKS < MAX_JSON_BYTES_PER_RANK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_and_size_are_the_same_for_each_rank)};

    json_set_alloc_funcs(counting_malloc, free);
    if (argc == 1)
        return cmocka_run_group_tests(tests, NULL, NULL);

    double seconds = merge(strtoull(argv[1], NULL, 10));
    return printf("%g\n", seconds) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
