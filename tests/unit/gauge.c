#include "unit.h"

#include "base/numbers.h"
#include "gauge/gauge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void variance_survives_a_large_mean(void **state)
{
    struct gauge_stats stats = {0};
    assert_true(isnan(gauge_stats_stddev(&stats)));
    for (int i = 0; i < 3; i++)
        gauge_stats_add(&stats, 1e12 + i);
    assert_near(gauge_stats_stddev(&stats), 1, 1e-9);
    assert_near(stats.mean, 1e12 + 1, 0);
    assert_near(stats.max - stats.min, 2, 0);
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void merged_samples_match_sorting(void **state)
{
    enum { COUNT = 10000 };
    static struct gauge_samples parts[3], merged, whole;
    static uint64_t values[COUNT];
    for (uint64_t i = 0; i < COUNT; i++) {
        values[i] = mix64(i) >> (mix64(i + COUNT) % 64);
        gauge_samples_add(&parts[i < 10], values[i]);
        gauge_samples_add(&whole, values[i]);
    }
    for (int i = 2; i >= 0; i--)
        gauge_samples_merge(&merged, &parts[i]);
    qsort(values, COUNT, sizeof *values, ascending);
    for (int percent = 1; percent <= 100; percent++) {
        int rank = percent * COUNT / 100;
        double exact = (double)values[rank - 1];
        assert_near(gauge_samples_percentile(&merged, percent), exact, exact * 0.008);
    }
    assert_near(gauge_samples_percentile(&merged, 0), values[0], 0);
    assert_near(merged.ns.mean / whole.ns.mean, 1, 1e-12);
    assert_near(gauge_stats_stddev(&merged.ns) / gauge_stats_stddev(&whole.ns), 1, 1e-12);
    assert_true(isnan(gauge_samples_percentile(&parts[2], 50)));
}

static void timers_that_take_turns_keep_user_and_system_apart(void **state)
{
    static char buffer[1 << 20];
    struct gauge_timer computing = {0}, reading = {0};
    int zero = open("/dev/zero", O_RDONLY);
    while (computing.user_s + computing.system_s < 0.2 || reading.user_s + reading.system_s < 0.2) {
        assert_int_equal(gauge_timer_start(&computing), 0);
        for (volatile int i = 0; i < 200000; i++) {
        }
        assert_int_equal(gauge_timer_stop(&computing) | gauge_timer_start(&reading), 0);
        for (int i = 0; i < 10; i++)
            assert_true(read(zero, buffer, sizeof buffer) > 0);
        assert_int_equal(gauge_timer_stop(&reading), 0);
    }
    assert_true(computing.user_s > computing.system_s);
    assert_true(reading.system_s > reading.user_s);
    assert_near(gauge_bandwidth(100, 0.5), 200, 0);
    assert_int_equal(close(zero), 0);
}

static uint64_t fake_ns;

static uint64_t fake_clock(void)
{
    return fake_ns += 1000000000;
}

static void regions_report_total_and_self_time(void **state)
{
    struct gauge_profile *profile = gauge_profile_new();
    char text[400] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    gauge_profile_set_clock(profile, fake_clock);
    assert_int_equal(gauge_enter(profile, "outer") | gauge_enter(profile, "inner") |
                         gauge_enter(profile, "outer"),
                     0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(gauge_leave(profile), 0);
    assert_int_equal(gauge_leave(profile), -1);
    assert_int_equal(gauge_profile_report(profile, out) | fclose(out), 0);
    assert_string_equal(text, "     Calls      Total (s)       Self (s)  Region\n"
                              "         2    5.000000000    3.000000000  outer\n"
                              "         1    3.000000000    2.000000000  inner\n");
    gauge_profile_free(profile);
}

static void regions_past_the_depth_limit_still_pair(void **state)
{
    struct gauge_profile *profile = gauge_profile_new();
    char name[16];
    for (int i = 0; i < GAUGE_MAX_DEPTH; i++) {
        snprintf(name, sizeof name, "%d", i % 500);
        assert_int_equal(gauge_enter(profile, name), 0);
    }
    assert_int_equal(gauge_enter(profile, "deep"), -1);
    assert_int_equal(errno, EOVERFLOW);
    for (int i = 0; i <= GAUGE_MAX_DEPTH; i++)
        assert_int_equal(gauge_leave(profile), 0);
    assert_int_equal(gauge_profile_region(profile, 0)->ns.count, 3);
    assert_string_equal(gauge_profile_region(profile, 499)->name, "499");
    assert_null(gauge_profile_region(profile, 500));
    gauge_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variance_survives_a_large_mean),
        cmocka_unit_test(merged_samples_match_sorting),
        cmocka_unit_test(timers_that_take_turns_keep_user_and_system_apart),
        cmocka_unit_test(regions_report_total_and_self_time),
        cmocka_unit_test(regions_past_the_depth_limit_still_pair)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
