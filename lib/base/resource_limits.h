/* What this process may take of the machine, under every limit that it has. */
#ifndef BASE_RESOURCE_LIMITS_H
#define BASE_RESOURCE_LIMITS_H

#include <stdint.h>

#define MAX_THREADS 1024

/* The memory that it may still take. */
int system_free_memory(uint64_t *bytes);

/* Refuses, with both figures, a run that needs more than that. `what` names the need. */
int system_need_memory(const char *what, uint64_t bytes);

/* The cores that the calling thread may run on, or its container's quota if that is fewer. At most
 * MAX_THREADS. */
unsigned system_cores(void);

#endif
