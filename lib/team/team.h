/* The processes that share a run: the ranks of an MPI job, or just this one. Calls marked collective are
 * made by every rank, and fail on every rank once one has failed. */
#ifndef TEAM_TEAM_H
#define TEAM_TEAM_H

#include <stdbool.h>
#include <stddef.h>

bool team_has_mpi(void);
int team_start(void);
unsigned team_rank(void);
unsigned team_size(void);

/* Collective: a barrier that returns -1 if any rank passes a non-zero `result`. */
int team_agree(int result);
/* Collective: copies rank 0's record to all. */
int team_share(void *record, size_t size);
/* Collective: merges the records of all ranks in rank order, and gives each the result. */
int team_merge(void *record, size_t size, void (*merge)(void *into, const void *from));
/* Collective: fills `all`, on rank 0, with each rank's record. */
int team_gather(const void *record, size_t size, void *all);

/* Ends the shared work with this rank's exit status, -1 for a failure. Returns whether this rank is the one
 * to print its error. */
bool team_settle(int *status);
void team_finish(int status);

#endif
