/* Option values as users type them, and text and numbers on their way out. */
#include "unit.h"

#include "app/values.h"
#include "base/text.h"

#include <locale.h>
#include <string.h>

#define OPTION "--x"
#define MAX_SHUFFLED 300

static void assert_refused(int result)
{
    assert_int_equal(result, -1);
    assert_int_equal(error_status(), STATUS_USAGE);
    assert_non_null(strstr(error_message(), OPTION));
    assert_non_null(strstr(error_message(), "for example"));
    error_clear();
}

static void assert_size(const char *text, uint64_t expected)
{
    uint64_t bytes;

    assert_int_equal(parse_size(OPTION, text, 1, &bytes), 0);
    assert_int_equal(bytes, expected);
}

static void sizes_are_read_with_their_units(void **state)
{
    assert_size("4096", 4096);
    assert_size("1e6", 1000000);

    assert_size("64k", 65536);
    assert_size("64K", 65536);
    assert_size("1.5MiB", 1572864);
    assert_size(" 3 mib\r", 3145728);

    assert_size("2GB", 2000000000);
    assert_size("2gb", 2000000000);
    assert_size("1 kB", 1000);
}

static void bad_sizes_are_refused(void **state)
{
    static const char *const bad[] = {
        "",     "0",   "-1",  "1.5",  "0.5abc",   "0,9", "1x",
        "0x10", "inf", "nan", "1e99", "9999999P", "k",   "1kk",
    };
    uint64_t bytes;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(parse_size(OPTION, bad[i], 1, &bytes));
}

static void shapes_are_read_in_each_spelling(void **state)
{
    static const char *const spellings[] = {
        "8x30x717",     "8X30X717",     "8,30,717",           "(8, 30, 717)",
        "[8, 30, 717]", "8 x 30 x 717", "8\u00d730\u00d7717",
    };
    struct shape shape;

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_int_equal(parse_shape(OPTION, spellings[i], false, &shape), 0);
        assert_string_equal(label_shape(&shape, " ").text, "8 30 717");
    }

    assert_int_equal(parse_shape(OPTION, "(7,)", false, &shape), 0);
    assert_int_equal(shape.rank, 1);

    assert_int_equal(parse_shape(OPTION, "1,:,:", true, &shape), 0);
    assert_true(shape.dim[2] == WHOLE_AXIS);
}

static void bad_shapes_are_refused(void **state)
{
    static const char *const malformed[] = {
        "", "0x5", "5x", "x5", "8,,3", "(8, 3", "1.5x2", "-1x2", ":,1", "1,000x1,000", "1,000",
    };
    struct shape shape;

    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_refused(parse_shape(OPTION, malformed[i], false, &shape));

    assert_refused(parse_shape(OPTION, "99999999999x99999999999", false, &shape));
    assert_refused(parse_shape(OPTION, "99999999999999999999999", false, &shape));
}

static void sweeps_are_lists_and_ranges(void **state)
{
    struct sweep sweep;

    assert_int_equal(parse_sweep(OPTION, "4k:1M:x4", VALUE_SIZE, &sweep), 0);
    assert_int_equal(sweep.count, 5);
    assert_near(sweep.values[4].number, MIB, 0);

    assert_int_equal(parse_sweep(OPTION, "0.1:0.3:0.1", VALUE_REAL, &sweep), 0);
    assert_near(sweep.values[2].number, 0.3, 0);

    assert_int_equal(parse_sweep(OPTION, "0, 25Chunks, 1M, 1024k", VALUE_CACHE, &sweep), 0);
    assert_int_equal(sweep.count, 3);
    assert_true(sweep.values[1].in_chunks);
}

static void bad_sweeps_are_refused(void **state)
{
    static const char *const bad[] = {
        "",    "1M,",   "2,560,000", "4M:1M:x2",      "1:9:x1",
        "1:9", "1:9:0", "1:9999:1",  "1chunks:1M:x2", "1.5chunks",
    };
    struct sweep sweep;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(parse_sweep(OPTION, bad[i], VALUE_CACHE, &sweep));
}

static void users_text_stays_text(void **state)
{
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));

    assert_string_equal(text_safe("a\033[1m\n\xff\u6e29"), "a\\x1b[1m\\x0a\\xff\u6e29");
    assert_string_equal(text_valid("a\n\xff"), "a\n\\xff");
    assert_int_equal(text_width("\u6e29x"), 3);

    assert_string_equal(text_shell("a b`$"), "'a b`$'");
    assert_string_equal(text_shell("it's\n"), "$'it\\'s\\012'");
    assert_string_equal(text_literal("\"\\\n1"), "\"\\\"\\\\\\0121\"");
}

static void figures_are_labelled(void **state)
{
    assert_string_equal(label_count(-1234567).text, "-1,234,567");
    assert_string_equal(label_bytes(2560000).text, "2.44 MiB");
    assert_string_equal(label_seconds(0.0125).text, "12.5 ms");
}

static void shuffles_are_permutations(void **state)
{
    for (uint64_t count = 1; count < MAX_SHUFFLED; count++) {
        bool seen[MAX_SHUFFLED] = {false};

        for (uint64_t i = 0; i < count; i++) {
            uint64_t value = shuffled(i, count, count);
            assert_true(value < count && !seen[value]);
            seen[value] = true;
        }
    }
}

static void times_and_rates_are_read_with_their_units(void **state)
{
    ARENA_SCOPE;
    static const char *const times[] = {"30ms", " 30 MS\r", "0.03s",
                                        "0.03", "30000us",  "3e4\u00b5s"};
    static const char *const rates[] = {"100MB", "100 mb/s", "1e8", "800Mbit/s", "0.8 Gbits/sec"};
    double value;

    for (size_t i = 0; i < COUNT_OF(times); i++) {
        assert_int_equal(parse_duration(OPTION, times[i], &value), 0);
        assert_near(value, 0.03, 1e-12);
    }
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        assert_int_equal(parse_rate(OPTION, rates[i], &value), 0);
        assert_near(value, 1e8, 1e-3);
    }
}

static void unclear_times_and_rates_are_refused(void **state)
{
    ARENA_SCOPE;
    static const char *const times[] = {"", "30", "-1ms", "0,5ms", "2min", "61s", "nan"};
    static const char *const rates[] = {"", "100", "100Mb/s", "1Gbps", "fast", "0MB"};
    double value;

    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_refused(parse_duration(OPTION, times[i], &value));
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        assert_refused(parse_rate(OPTION, rates[i], &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_with_their_units),
        cmocka_unit_test(bad_sizes_are_refused),
        cmocka_unit_test(times_and_rates_are_read_with_their_units),
        cmocka_unit_test(unclear_times_and_rates_are_refused),
        cmocka_unit_test(shapes_are_read_in_each_spelling),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(sweeps_are_lists_and_ranges),
        cmocka_unit_test(bad_sweeps_are_refused),
        cmocka_unit_test(users_text_stays_text),
        cmocka_unit_test(figures_are_labelled),
        cmocka_unit_test(shuffles_are_permutations),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
