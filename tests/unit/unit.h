/* cmocka, with the headers that it expects first. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* the name is our error macro's */

#include <math.h>

#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        if (!(fabs((double)(value) - (double)(expected)) <= (tolerance))) {                        \
            print_error("%.17g is not near %.17g\n", (double)(value), (double)(expected));         \
            assert_true(0);                                                                        \
        }                                                                                          \
    } while (0)

#endif
