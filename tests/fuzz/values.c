/* Feeds libFuzzer's bytes to the parsers of sizes, shapes and sweeps. What they accept must be in
 * range. */
#include "app/values.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool truth)
{
    if (!truth)
        __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *text = text_format("%.*s", (int)size, size ? (const char *)bytes : "");
    struct shape shape, again;
    struct sweep sweep;
    uint64_t number;
    double real;
    require(parse_size("-", text, 1, &number) || (number >= 1 && number <= MAX_SIZE));
    require(parse_real("-", text, 0, 1, &real) || (real >= 0 && real <= 1));
    (void)parse_shape("-", text, true, &shape);
    if (!parse_shape("-", text, false, &shape))
        require(shape_elements(&shape) - 1 < MAX_SIZE &&
                !parse_shape("-", label_shape(&shape, "x").text, false, &again) &&
                shape_equal(&shape, &again));
    for (enum value_kind kind = VALUE_SIZE; kind <= VALUE_CACHE; kind++) {
        if (parse_sweep("-", text, kind, &sweep))
            continue;
        require(sweep.count >= 1 && sweep.count <= MAX_SWEEP);
        for (size_t i = 0; i < sweep.count; i++)
            require((sweep.values[i].number > 0 || kind == VALUE_CACHE) &&
                    (sweep.values[i].number <= (double)MAX_SIZE || kind == VALUE_REAL));
    }
    error_clear();
    arena_free(arena_current());
    return 0;
}
