/* The linker sends a function's callers in other files to counted_NAME, which can call real_NAME.
 * tests.mk finds the names here, by the lines that start with WRAP. */
#ifndef COUNTED_WRAP_H
#define COUNTED_WRAP_H

#define WRAP(name)                                                                                 \
    extern __typeof__(name) real_##name __asm__("__real_" #name);                                  \
    extern __typeof__(name) counted_##name __asm__("__wrap_" #name)

#endif
