/* The time in which no thread is in HDF5: how much of it the process worked, and for whom. */
#ifndef H5PROF_PRELOAD_OUTSIDE_H
#define H5PROF_PRELOAD_OUTSIDE_H

#include "recorder.h"

/* After each call, with its site or 0. It needs the ledger's lock, and may move the ledger. */
void outside_count(struct ledger **ledger, ledger_link site);

#endif
