/* The libraries of the optional codecs, which are loaded when they are first needed.
 *
 * So a tool starts without them, and their symbols never take the place of a plugin's own. Each is
 * asked for by the name that it had when we were built. In h5boost, that finds the copy which the
 * program has, or would get. */
#ifndef CODEC_LIBRARY_H
#define CODEC_LIBRARY_H

#include <pthread.h>
#include <stdbool.h>

/* Fills the pointers, one for each name up to NULL. False unless it has them all. */
bool codec_library_load(const char *file, const char *const *names,
                        void (**const *functions)(void));

/* NOLINTBEGIN(bugprone-macro-parentheses): names and the pieces of declarations */
#define LIBRARY_POINTER(function) static __typeof__(function) *loaded_##function;
#define LIBRARY_NAME(function) #function,
#define LIBRARY_PLACE(function) (void (**)(void)) & loaded_##function,

/* Defines `has_NAME()`. Once that is true, `loaded_F` is the library's F, for each X(F) of the
 * list. Any thread may call it. */
#define CODEC_LIBRARY(name, file, FUNCTIONS)                                                       \
    FUNCTIONS(LIBRARY_POINTER)                                                                     \
    static bool name##_is_loaded;                                                                  \
    static void load_##name(void)                                                                  \
    {                                                                                              \
        name##_is_loaded =                                                                         \
            codec_library_load(file, (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL},          \
                               (void (**const[])(void)){FUNCTIONS(LIBRARY_PLACE)});                \
    }                                                                                              \
    static bool has_##name(void)                                                                   \
    {                                                                                              \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        return pthread_once(&once, load_##name) == 0 && name##_is_loaded;                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
