/* Loops that the compiler turns into vector code: once for any processor, and once for those with
 * AVX2, which is chosen at run time. */
#ifndef CODEC_VECTORS_H
#define CODEC_VECTORS_H

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))
#define HAS_AVX2() __builtin_cpu_supports("avx2")
#else
#define WITH_AVX2
#define HAS_AVX2() 0
#endif

/* Before a loop in which no iteration reads what another writes. */
#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* Defines a function that returns nothing, from a call of an ALWAYS_INLINE one. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the pieces of a declaration */
#define VECTORISED(name, parameters, arguments, call)                                              \
    WITH_AVX2 static void name##_with_avx2 parameters                                              \
    {                                                                                              \
        call;                                                                                      \
    }                                                                                              \
    static void name parameters                                                                    \
    {                                                                                              \
        if (HAS_AVX2())                                                                            \
            name##_with_avx2 arguments;                                                            \
        else                                                                                       \
            call;                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
