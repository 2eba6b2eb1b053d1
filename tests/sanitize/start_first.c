/* A library that the preloaded one needs in a sanitizer build, and that the loader starts before
 * all others. The compiler gives it a constructor that starts the sanitizer. Otherwise that happens
 * in the program's first malloc, which p11-kit makes under a lock that the sanitizer then breaks.
 */
int start_first;
