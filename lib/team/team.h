/* The processes that share a run: the ranks of an MPI job (mpi.c), or just this one (serial.c).
 * Calls marked collective are made by every rank, and fail on every rank once one has failed. A
 * record is plain bytes, with no pointers. */
#ifndef TEAM_TEAM_H
#define TEAM_TEAM_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_RECORD 32768 /* bytes in a record to be merged */

bool team_has_mpi(void);

/* Until this is called, the process is a team of one. */
int team_start(void);

unsigned team_rank(void);
unsigned team_size(void);

/* How many ranks share this host, this one included. */
unsigned team_neighbours(void);

/* Collective: a barrier. A rank with a non-zero `result` must go on to team_settle. */
int team_agree(int result);

/* Collective: copies rank 0's record to all. */
int team_broadcast(void *record, size_t bytes);

/* Collective: replaces the record with that of the rank `distance` further on. */
int team_fetch(void *record, size_t bytes, unsigned distance);

/* Collective: merges the records of all ranks in rank order, and gives each the result. */
int team_merge(void *record, size_t bytes, void (*merge)(void *into, const void *from));

/* Collective: fills `all`, on rank 0, with each rank's record. The others may pass NULL. */
int team_gather(const void *record, size_t bytes, void *all);

/* Ends the shared work, promptly even if others are stuck. Records a failure if another rank has
 * one. Returns whether this rank is the one to print its error. */
bool team_settle(bool failed);

/* The last call, once that error has been printed. */
void team_finish(bool failed);

#endif
