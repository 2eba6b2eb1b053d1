/* Arrays of bits, held in 64-bit words with the lowest bit first. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BITS_PER_WORD 64

/* The mask of a bit within its word. */
static inline uint64_t bit_mask(uint64_t index)
{
    return (uint64_t)1 << (index % BITS_PER_WORD);
}

static inline bool bit_at(const uint64_t *bits, size_t index)
{
    return (bits[index / BITS_PER_WORD] >> (index % BITS_PER_WORD)) & 1;
}

static inline void bit_flip(uint64_t *bits, size_t index)
{
    bits[index / BITS_PER_WORD] ^= bit_mask(index);
}

static inline size_t count_set_bits(uint64_t word)
{
    return (size_t)__builtin_popcountll(word);
}

/* The word must not be 0. */
static inline size_t lowest_set_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

#endif
