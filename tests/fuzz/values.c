/* Feeds libFuzzer's bytes to the parsers of sizes, shapes and sweeps. What they accept must be in
 * range. */
#include "app/values.h"
#include "base/text.h"

#define OPTION "--x"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool truth)
{
    if (!truth)
        __builtin_trap();
}

static void check_numbers(const char *text)
{
    uint64_t bytes;
    if (parse_size(OPTION, text, 1, &bytes) == 0)
        require(bytes >= 1 && bytes <= MAX_SIZE);

    double real;
    if (parse_real(OPTION, text, 0, 1, &real) == 0)
        require(real >= 0 && real <= 1);
    if (parse_duration(OPTION, text, &real) == 0)
        require(real >= 0);
    if (parse_rate(OPTION, text, &real) == 0)
        require(real > 0 && real <= (double)MAX_SIZE);
}

static void check_shape(const char *text)
{
    /* As a window, it only has to get past the sanitizers. */
    struct shape shape;
    (void)parse_shape(OPTION, text, true, &shape);

    if (parse_shape(OPTION, text, false, &shape))
        return;
    require(shape_elements(&shape) >= 1 && shape_elements(&shape) <= MAX_SIZE);

    struct shape again;
    require(parse_shape(OPTION, label_shape(&shape, "x").text, false, &again) == 0);
    require(shape_equal(&shape, &again));
}

static void check_sweep(const char *text, enum value_kind kind)
{
    struct sweep sweep;
    if (parse_sweep(OPTION, text, kind, &sweep))
        return;

    require(sweep.count >= 1 && sweep.count <= MAX_SWEEP);
    for (size_t i = 0; i < sweep.count; i++) {
        double number = sweep.values[i].number;

        require(number > 0 || kind == VALUE_CACHE);
        require(number <= (double)MAX_SIZE || kind == VALUE_REAL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ARENA_SCOPE;
    const char *text = text_format("%.*s", (int)size, size > 0 ? (const char *)bytes : "");

    check_numbers(text);
    check_shape(text);
    check_sweep(text, VALUE_SIZE);
    check_sweep(text, VALUE_COUNT);
    check_sweep(text, VALUE_REAL);
    check_sweep(text, VALUE_CACHE);

    error_clear();
    return 0;
}
