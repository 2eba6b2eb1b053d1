/* Units, shapes and small arithmetic that all the code uses. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define NS_PER_S 1e9

/* The largest size or count: sums of a few still fit the signed 64 bits of JSON and off_t. */
#define MAX_SIZE ((uint64_t)1 << 60)

/* A size or count that does not exist or was not measured: null in JSON. */
#define UNKNOWN UINT64_MAX

#define MAX_RANK 32 /* HDF5's own limit */

/* Steps of this share of a circle leave any number of points evenly spread. */
#define GOLDEN_SHARE 0.6180339887498949

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For a function that is compiled anew for each constant that it is given. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* An extent along each axis, slowest first. */
struct shape {
    unsigned rank;
    uint64_t dim[MAX_RANK];
};

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For qsort and bsearch: ascending. */
static inline int compare_u64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static inline uint64_t ceil_div(uint64_t a, uint64_t b)
{
    /* NOLINTNEXTLINE(*DivideZero): sizes and shapes are checked where they enter */
    return a / b + (a % b != 0 ? 1 : 0);
}

/* The bits that it takes to tell `count` things apart. */
static inline unsigned ceil_log2(uint64_t count)
{
    return count < 2 ? 0 : (unsigned)(64 - __builtin_clzll(count - 1));
}

/* The product, or UINT64_MAX where that overflows. */
static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
    uint64_t product;

    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* UINT64_MAX where that overflows. */
static inline uint64_t shape_elements(const struct shape *shape)
{
    uint64_t elements = 1;

    for (unsigned i = 0; i < shape->rank; i++)
        elements = capped_product(elements, shape->dim[i]);
    return elements;
}

static inline bool shape_equal(const struct shape *a, const struct shape *b)
{
    if (a->rank != b->rank)
        return false;

    for (unsigned i = 0; i < a->rank; i++)
        if (a->dim[i] != b->dim[i])
            return false;
    return true;
}

/* Steps `at` through `shape` in row-major order. False, with `at` back at zero, after the last. */
static inline bool shape_step(const struct shape *shape, uint64_t *at)
{
    for (unsigned i = shape->rank; i-- > 0;) {
        at[i]++;
        if (at[i] < shape->dim[i])
            return true;
        at[i] = 0;
    }
    return false;
}

/* Scrambles a counter into random bits, with the constants of SplitMix64. */
static inline uint64_t mix64(uint64_t x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Carries a hash on over a text. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix64(hash) + (unsigned char)*text;
    return hash;
}

/* The index-th value of a seeded shuffle of 0 .. count-1, in constant memory. */
static inline uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed)
{
    enum { ROUNDS = 4, KEY_BITS_PER_ROUND = 7 };

    const uint64_t odd_multiplier = 0xd6e8feb86659fd93U;

    if (count < 2)
        return index;

    unsigned bits = ceil_log2(count);
    uint64_t mask = UINT64_MAX >> (64 - bits);
    uint64_t key = mix64(seed);

    /* Each round permutes the numbers of that many bits. Walking on from a result that is too large
     * keeps it a permutation. */
    do {
        for (unsigned round = 0; round < ROUNDS; round++) {
            index = ((index + (key >> (KEY_BITS_PER_ROUND * round))) * odd_multiplier) & mask;
            index ^= index >> (bits / 2 + 1);
        }
    } while (index >= count);
    return index;
}

/* The first odd prime at or above a number. */
static inline uint64_t prime_from(uint64_t number)
{
    for (number |= 1;; number += 2) {
        uint64_t divisor = 3;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor += 2;
        if (divisor * divisor > number)
            return number;
    }
}

#endif
