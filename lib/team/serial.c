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

int team_agree(int result)
{
    return result ? -1 : 0;
}

int team_share(void *record, size_t size)
{
    (void)record, (void)size;
    return 0;
}

int team_merge(void *record, size_t size, void (*merge)(void *into, const void *from))
{
    (void)record, (void)size, (void)merge;
    return 0;
}

int team_gather(const void *record, size_t size, void *all)
{
    memcpy(all, record, size);
    return 0;
}

int team_fetch(void *record, size_t size, unsigned distance)
{
    (void)record, (void)size, (void)distance;
    return 0;
}

unsigned team_neighbours(void)
{
    return 1;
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
