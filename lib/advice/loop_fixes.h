/* What to paste in place of a loop of small reads or writes. The text is in the current arena. */
#ifndef ADVICE_LOOP_FIXES_H
#define ADVICE_LOOP_FIXES_H

#include "advice/evidence.h"

#define LOOP_BLOCK_BYTES (4 * MIB) /* of the pieces in which a large dataset is read */

/* Only for a loop that does not write the dataset. */
const char *fix_read_once(const struct evidence *evidence);
const char *fix_read_in_blocks(const struct evidence *evidence);

/* For one that writes it now and then. */
const char *fix_keep_copy(const struct evidence *evidence);

/* Whether the loop would store the same if it worked on all of the dataset in memory. */
bool loop_can_write_once(const struct evidence *evidence);
const char *fix_write_once(const struct evidence *evidence);

/* To write what so many calls do in one. It is code only where they plainly append rows. */
const char *fix_write_in_blocks(const struct evidence *evidence, uint64_t calls);

/* Whether each call adds whole rows at the end, and none reads. */
bool loop_appends_rows(const struct evidence *evidence);

#endif
