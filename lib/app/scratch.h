/* Scratch files and folders: privately named, and removed on exit and on every signal that can be
 * caught. What a SIGKILL leaves is removed when this machine next makes scratch in that folder.
 * A path from here is valid until it is passed to scratch_remove or scratch_keep. */
#ifndef APP_SCRATCH_H
#define APP_SCRATCH_H

#define SCRATCH_PREFIX "/.h5gauge-" /* starts the name of each */

/* Installs the signal handlers. They also turn a plugin's crash into a failure with one line. */
int scratch_start(void);

/* $TMPDIR if that can be written to, or else /tmp. */
const char *scratch_temporary_dir(void);

/* Creates an empty file or folder in `dir`. Returns its path, or NULL. */
const char *scratch_file(const char *dir);
const char *scratch_folder(const char *dir);

/* Takes on the removal of a path that someone else creates. Returns a copy of it, or NULL. */
const char *scratch_adopt(const char *path);

/* Leaves it where it is for good. */
void scratch_keep(const char *path);

/* Removes it, with the files in it if it is a folder. Accepts NULL. */
int scratch_remove(const char *path);

int scratch_remove_all(void);

#endif
