/* What the stage's files share. */
#ifndef H5PROF_RUN_INTERNAL_H
#define H5PROF_RUN_INTERNAL_H

#include "base/messages.h"
#include "h5prof/run/run.h"

#include <signal.h>

/* --- Under mpirun each rank has its own h5prof. They have no connection, since the command needs
 * MPI's, so they meet in a folder that is named after the job. Rank 0 reports for all. */

/* Makes the job's folder in `dir`, or finds it made. Rank 0 takes on its removal. NULL on failure.
 */
const char *mpi_job_folder(const char *dir);

/* On the other ranks: tells rank 0 that this one's command has ended. */
int mpi_job_mark_done(const char *folder);

/* On rank 0: waits for that, and warns if it gives up. It takes the `signals`, which are blocked,
 * and gives up at SIGTERM or SIGINT. */
void mpi_job_await_ranks(const char *folder, bool command_failed, const sigset_t *signals,
                         struct messages *messages);

#endif
