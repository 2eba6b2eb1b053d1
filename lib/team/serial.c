/* The team of a build without MPI: this process alone, which has nothing to exchange. */
#include "team/team.h"

#include <string.h>

bool team_has_mpi(void)
{
    return false;
}

int team_start(void)
{
    return 0;
}

unsigned team_rank(void)
{
    return 0;
}

unsigned team_size(void)
{
    return 1;
}

unsigned team_neighbours(void)
{
    return 1;
}

int team_agree(int result)
{
    return result ? -1 : 0;
}

int team_broadcast(void *record, size_t bytes)
{
    (void)record;
    (void)bytes;
    return 0;
}

int team_fetch(void *record, size_t bytes, unsigned distance)
{
    (void)record;
    (void)bytes;
    (void)distance;
    return 0;
}

int team_merge(void *record, size_t bytes, void (*merge)(void *into, const void *from))
{
    (void)record;
    (void)bytes;
    (void)merge;
    return 0;
}

int team_gather(const void *record, size_t bytes, void *all)
{
    memcpy(all, record, bytes);
    return 0;
}

bool team_settle(bool failed)
{
    (void)failed;
    return true;
}

void team_finish(bool failed)
{
    (void)failed;
}
