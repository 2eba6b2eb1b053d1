#include "fill_order.h"

#include "base/numbers.h"

const char *const fill_order_names[] = {"forward", "reverse", "inward", "outward", "random", NULL};

static uint64_t inward_chunk(uint64_t n, uint64_t last)
{
    return n % 2 == 0 ? n / 2 : last - n / 2;
}

uint64_t fill_order_chunk(enum fill_order order, uint64_t n, uint64_t chunks, uint64_t seed)
{
    uint64_t last = chunks - 1;

    switch (order) {
    case FILL_ORDER_REVERSE:
        return last - n;
    case FILL_ORDER_INWARD:
        return inward_chunk(n, last);
    case FILL_ORDER_OUTWARD:
        return inward_chunk(last - n, last);
    case FILL_ORDER_RANDOM:
        return shuffled(n, chunks, seed);
    default:
        return n;
    }
}
