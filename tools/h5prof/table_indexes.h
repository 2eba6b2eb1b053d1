/* PyTables, and so pandas, flushes each array of a table's index after every append. Its users
 * know only the table, so that is charged to the table. */
#ifndef H5PROF_TABLE_INDEXES_H
#define H5PROF_TABLE_INDEXES_H

#include "profile.h"

/* Sets `index_usage` on each table whose index is written and flushed at least as often as the
 * table itself. An index that is built once, at the end, is not. */
int table_indexes_mark(struct profile *profile);

#endif
