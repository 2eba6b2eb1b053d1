#include <gauge.h>
int main(void) {
    struct gauge_profile *profile = gauge_profile_new();
    if (!profile || gauge_enter(profile, "loop")) return 1;
    for (int i = 0; i < 1000; i++) {
        gauge_enter(profile, "inner"); /* your work goes here */
        gauge_leave(profile);
    }
    return gauge_leave(profile) || gauge_profile_report(profile, stdout);
}
