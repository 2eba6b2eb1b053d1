/* Telling one MPI job from another, without MPI. */
#ifndef H5PROF_JOB_KEY_H
#define H5PROF_JOB_KEY_H

#include <stdint.h>

/* The same on all ranks of this job, and different in any other that runs meanwhile. */
uint64_t job_key(void);

#endif
