/* Merging synthetic rank records. With a number of ranks as its argument, it prints the seconds for
 * that. */
#include "unit.h"

#include "report/ranks.h"

#include <stdlib.h>

static uint64_t allocations, allocated_bytes;

static void *counting_malloc(size_t bytes)
{
    allocations++;
    allocated_bytes += bytes;
    return malloc(bytes);
}

static double merge(size_t count)
{
    struct rank_record *records = calloc(count, sizeof *records);
    struct gauge_stats merged = {0}, whole = {0};
    struct gauge_timer timer;
    json_auto_t *report = json_object(), *row = json_object();
    for (size_t rank = 0; rank < count; rank++) {
        records[rank] =
            (struct rank_record){"host", rank == 77 ? 3 : 1, 0.5, 0.25, .figures = {rank}};
        for (uint64_t i = 0; i < 3; i++) {
            gauge_stats_add(&records[rank].ns, (double)(1000000000 + mix64(3 * rank + i) % 1000));
            gauge_stats_add(&whole, (double)(1000000000 + mix64(3 * rank + i) % 1000));
        }
        gauge_stats_merge(&merged, &records[rank].ns);
    }
    allocations = allocated_bytes = 0;
    uint64_t tic = gauge_tic();
    struct rank_records ranks = {.records = records, .count = count};
    timer = rank_records_summarize(&ranks);
    ranks_add(report, row, &ranks, KEYS(KEY_bytes));
    double seconds = (double)gauge_toc(tic) / 1e9;
    assert_near(gauge_stats_stddev(&merged) / gauge_stats_stddev(&whole), 1, 1e-6);
    assert_near(timer.elapsed_s, 3, 0);
    assert_near(timer.user_s, (double)count / 2, 0);
    assert_near(get_real(row, KEY_slowest_rank), 77, 0);
    assert_near(get_real(row, KEY_imbalance), 3 * (double)count / ((double)count + 2) - 1, 1e-9);
    assert_int_equal(json_array_size(get_value(report, KEY_ranks)), count);
    free(records);
    return seconds;
}

static void work_and_size_are_the_same_for_each_rank(void **state)
{
    assert_true(sizeof(struct rank_record) <= 192);
    merge(10000);
    double each = (double)allocations / 10000;
    merge(100000);
    assert_near((double)allocations / 100000, each, 0.01);
    assert_true(allocated_bytes / 100000 < 2048);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_and_size_are_the_same_for_each_rank)};
    json_set_alloc_funcs(counting_malloc, free);
    return argc > 1 ? printf("%g\n", merge(strtoull(argv[1], NULL, 10))) < 0
                    : cmocka_run_group_tests(tests, NULL, NULL);
}
