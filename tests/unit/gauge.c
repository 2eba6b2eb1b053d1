/* The timing library, through its public header. */
#include "unit.h"

#include "base/numbers.h"
#include "gauge/gauge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define SAMPLES 10000
#define FEW_SAMPLES 10
#define PERCENTILE_ERROR 0.008 /* as gauge.h promises */

#define LEAST_CPU_S 0.2 /* for each timer: tens of the kernel's ticks */
#define LOOPS_PER_TURN 200000
#define READS_PER_TURN 10

#define REGION_NAMES 500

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

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

static void merged_samples_match_sorting(void **state)
{
    static uint64_t values[SAMPLES];
    static struct gauge_samples whole;
    static struct gauge_samples none;
    static struct gauge_samples few;
    static struct gauge_samples rest;
    for (uint64_t i = 0; i < SAMPLES; i++) {
        values[i] = mix64(i) >> (mix64(i + SAMPLES) % 64); /* of every magnitude */
        gauge_samples_add(i < FEW_SAMPLES ? &few : &rest, values[i]);
        gauge_samples_add(&whole, values[i]);
    }

    static struct gauge_samples merged;
    gauge_samples_merge(&merged, &none);
    gauge_samples_merge(&merged, &few);
    gauge_samples_merge(&merged, &rest);

    qsort(values, SAMPLES, sizeof *values, ascending);
    for (int percent = 1; percent <= 100; percent++) {
        int rank = percent * SAMPLES / 100;
        double exact = (double)values[rank - 1];

        assert_near(gauge_samples_percentile(&merged, percent), exact, exact * PERCENTILE_ERROR);
    }
    assert_near(gauge_samples_percentile(&merged, 0), values[0], 0);
    assert_true(isnan(gauge_samples_percentile(&none, 50)));

    assert_near(merged.ns.mean / whole.ns.mean, 1, 1e-12);
    assert_near(gauge_stats_stddev(&merged.ns) / gauge_stats_stddev(&whole.ns), 1, 1e-12);
}

static void bandwidth_needs_some_time(void **state)
{
    assert_near(gauge_bandwidth(100, 0.5), 200, 0);
    assert_true(isnan(gauge_bandwidth(100, 0)));
}

static double cpu_seconds(const struct gauge_timer *timer)
{
    return timer->user_s + timer->system_s;
}

static void spend_user_time(struct gauge_timer *timer)
{
    assert_int_equal(gauge_timer_start(timer), 0);
    for (volatile int i = 0; i < LOOPS_PER_TURN; i++) {
    }
    assert_int_equal(gauge_timer_stop(timer), 0);
}

static void spend_system_time(struct gauge_timer *timer, int zeros)
{
    static char buffer[MIB];

    assert_int_equal(gauge_timer_start(timer), 0);
    for (int i = 0; i < READS_PER_TURN; i++)
        assert_true(read(zeros, buffer, sizeof buffer) > 0);
    assert_int_equal(gauge_timer_stop(timer), 0);
}

static void timers_that_take_turns_keep_user_and_system_apart(void **state)
{
    int zeros = open("/dev/zero", O_RDONLY);
    assert_true(zeros >= 0);

    struct gauge_timer computing = {0};
    struct gauge_timer reading = {0};
    while (cpu_seconds(&computing) < LEAST_CPU_S || cpu_seconds(&reading) < LEAST_CPU_S) {
        spend_user_time(&computing);
        spend_system_time(&reading, zeros);
    }

    assert_true(computing.user_s > computing.system_s);
    assert_true(reading.system_s > reading.user_s);
    assert_int_equal(close(zeros), 0);
}

/* Each reading is a second after the last. */
static uint64_t fake_clock(void)
{
    static uint64_t now_ns;

    now_ns += (uint64_t)NS_PER_S;
    return now_ns;
}

static void regions_report_total_and_self_time(void **state)
{
    struct gauge_profile *profile = gauge_profile_new();
    assert_non_null(profile);
    gauge_profile_set_clock(profile, fake_clock);

    assert_int_equal(gauge_enter(profile, "outer"), 0);
    assert_int_equal(gauge_enter(profile, "inner"), 0);
    assert_int_equal(gauge_enter(profile, "outer"), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(gauge_leave(profile), 0);
    assert_int_equal(gauge_leave(profile), -1);

    char text[400] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_non_null(out);
    assert_int_equal(gauge_profile_report(profile, out), 0);
    assert_int_equal(fclose(out), 0);

    assert_string_equal(text, "     Calls      Total (s)       Self (s)  Region\n"
                              "         2    5.000000000    3.000000000  outer\n"
                              "         1    3.000000000    2.000000000  inner\n");
    gauge_profile_free(profile);
}

static void regions_past_the_depth_limit_still_pair(void **state)
{
    struct gauge_profile *profile = gauge_profile_new();
    assert_non_null(profile);

    for (int i = 0; i < GAUGE_MAX_DEPTH; i++) {
        char name[16];

        snprintf(name, sizeof name, "%d", i % REGION_NAMES);
        assert_int_equal(gauge_enter(profile, name), 0);
    }
    assert_int_equal(gauge_enter(profile, "deep"), -1);
    assert_int_equal(errno, EOVERFLOW);

    for (int i = 0; i <= GAUGE_MAX_DEPTH; i++)
        assert_int_equal(gauge_leave(profile), 0);

    assert_int_equal(gauge_profile_region(profile, 0)->ns.count, 3);
    assert_string_equal(gauge_profile_region(profile, REGION_NAMES - 1)->name, "499");
    assert_null(gauge_profile_region(profile, REGION_NAMES));
    gauge_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variance_survives_a_large_mean),
        cmocka_unit_test(merged_samples_match_sorting),
        cmocka_unit_test(bandwidth_needs_some_time),
        cmocka_unit_test(timers_that_take_turns_keep_user_and_system_apart),
        cmocka_unit_test(regions_report_total_and_self_time),
        cmocka_unit_test(regions_past_the_depth_limit_still_pair),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
