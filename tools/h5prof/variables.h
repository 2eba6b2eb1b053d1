/* The environment variables by which h5prof instructs the preloaded library. */
#ifndef H5PROF_VARIABLES_H
#define H5PROF_VARIABLES_H

#define ENV_FOLDER "H5PROF_FOLDER" /* for the ledgers; without it nothing is recorded */
#define ENV_TRACE "H5PROF_TRACE"
#define ENV_TIMELINE "H5PROF_TIMELINE"
#define ENV_VERBOSE "H5PROF_VERBOSE" /* h5prof's process id */
#define ENV_CACHE "H5PROF_CACHE"     /* in bytes */
#define ENV_SLOTS "H5PROF_SLOTS"
#define ENV_W0 "H5PROF_W0"               /* in millionths */
#define ENV_LATENCY "H5PROF_LATENCY"     /* in nanoseconds */
#define ENV_BANDWIDTH "H5PROF_BANDWIDTH" /* in bytes a second */

#endif
