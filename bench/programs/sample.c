/* Prints the nanoseconds for one clock_gettime call (clock), or to take and record one sample
 * (gauge). */
#include "gauge/gauge.h"

#include <time.h>

enum { COUNT = 2000000 };

int main(int argc, char **argv)
{
    static struct gauge_samples samples;
    struct timespec now;
    int clock_only = argc > 1 && *argv[1] == 'c';

    uint64_t begun = gauge_tic();
    for (int i = 0; i < COUNT; i++) {
        if (!clock_only)
            gauge_samples_add(&samples, gauge_toc(gauge_tic()));
        else if (clock_gettime(CLOCK_MONOTONIC, &now))
            return 1;
    }

    return printf("%g\n", (double)gauge_toc(begun) / COUNT) < 0;
}
