/* h5gauge-report's verdict on a program's I/O, from made-up figures. */
#include "h5gauge-report/run/internal.h"
#include "unit.h"

#include <string.h>

/* Of 1,000 requests for 1 MB in all, on storage that takes 1 ms for a request and gives 100 MB/s.
 */
static void expect(const char *path, double io_s, uint64_t fetched_bytes, const json_t *bypassed,
                   const char *words)
{
    json_auto_t *test =
        json_pack("{s:[{s:s, s:f, s:i}, {s:s, s:f}], s:{s:i, s:i, s:f}}", "results", "path", path,
                  "median_s", 1e-3, "device_bytes", 4096, "path", path, "median_bytes_per_s", 1e8,
                  "storage", "requests", 1000, "bytes", 1000000, "io_s", io_s);
    json_t *use = get_value(test, KEY_storage);
    put_count(use, KEY_device_bytes, fetched_bytes);

    storage_test_judge(test);
    assert_ptr_equal(get_value(use, KEY_bypassed), bypassed);
    if (words)
        assert_non_null(strstr(get_text(use, KEY_verdict), words));
    else
        assert_false(has_value(use, KEY_verdict));
}

static void io_that_beats_the_storage_did_not_reach_it(void **state)
{
    expect("device", 1.2, UNKNOWN, json_false(), "their number counts");
    expect("device", 0.01, UNKNOWN, json_true(), "served from memory");
}

static void the_kernel_tells_of_slow_io_that_reached_no_disk(void **state)
{
    expect("device", 1.2, 1000000, json_false(), "The program got");
    expect("device", 1.2, 4096, json_true(), "only 4 KiB came from a disk");
}

static void only_a_device_gives_a_verdict(void **state)
{
    expect("memory", 1.2, UNKNOWN, json_true(), NULL);
    expect("page cache", 1.2, UNKNOWN, json_null(), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(io_that_beats_the_storage_did_not_reach_it),
        cmocka_unit_test(the_kernel_tells_of_slow_io_that_reached_no_disk),
        cmocka_unit_test(only_a_device_gives_a_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
