/* Memory that the kernel may take back whenever a program needs it. A page that it has taken reads
 * as zeros. So one word of each page that is not zero is noted, and looked at after each use. */
#ifndef H5BOOST_PRELOAD_LENDING_H
#define H5BOOST_PRELOAD_LENDING_H

#include "base/buffer.h"

#include <stdbool.h>

struct loan;

/* For the caller to free. NULL if the memory spans no whole page, or there is none for this. */
struct loan *loan_prepare(struct span memory);

/* From then on, whoever has read some of the memory must ask afterwards whether that was intact. */
void loan_begin(const struct loan *loan);
bool loan_is_intact(const struct loan *loan, struct span part);

#endif
