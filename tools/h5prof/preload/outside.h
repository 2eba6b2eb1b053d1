/* The time in which no thread is in HDF5: how much of it the process worked, and for whom. */
#ifndef H5PROF_PRELOAD_OUTSIDE_H
#define H5PROF_PRELOAD_OUTSIDE_H

#include "recorder.h"

/* After each call, with the ledger's lock. It may move the ledger. */
void outside_count(struct ledger **ledger);

#endif
