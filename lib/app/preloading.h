/* Changes to our own environment, by which a command loads one of our libraries. */
#ifndef APP_PRELOADING_H
#define APP_PRELOADING_H

/* Among the libraries that are preloaded already. A program's call goes to the first. */
enum preload_place { PRELOAD_FIRST, PRELOAD_LAST };

/* `library` is the name of its file. */
int preloading_add(const char *library, enum preload_place place);

/* Sets a variable, or for NULL unsets it. */
int preloading_set(const char *name, const char *value);

#endif
