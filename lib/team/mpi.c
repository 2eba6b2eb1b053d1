/* The team of a build with MPI. */
#include "team/mpi.h"

#include "base/text.h"
#include "gauge/gauge.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A rank that has failed waits this long for the others, which may be deep in a transfer or stuck
 * in a collective call that it has left. Higher ranks wait a little longer, so that the lowest
 * prints its error. */
#define WAIT_NS 1000000000U
#define EXTRA_WAIT_NS_PER_RANK 100000000U
#define MAX_EXTRA_WAITS 10
#define POLL_US 1000

#define NO_RANK INT_MAX /* above all ranks, so that any of them wins a vote for the lowest */
#define REACHING "reach the other ranks"

enum { TAG_FAILURE_PRINTED, TAG_FETCH };

enum wait_end {
    ALL_VOTED,
    PRINTED_ELSEWHERE, /* another rank has given up waiting, and printed its failure */
    GAVE_UP,
};

static MPI_Comm team = MPI_COMM_NULL;
static int rank;
static int size = 1;
static int neighbours = 1;

static int first_failed = NO_RANK; /* set once all have voted */
static bool vote_abandoned;

/* Of the team_merge under way, since MPI passes no context to an operation. */
static void (*merge_records)(void *into, const void *from);
static size_t record_bytes;

int mpi_check(int code, const char *doing)
{
    if (code == MPI_SUCCESS)
        return 0;

    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    (void)MPI_Error_string(code, reason, &length);
    return fail("cannot %s: %s", doing, reason);
}

int mpi_hints(const char *const *hints, size_t count, MPI_Info *info)
{
    *info = MPI_INFO_NULL;
    if (count == 0)
        return 0;
    if (mpi_check(MPI_Info_create(info), "make MPI-IO hints"))
        return -1;

    ARENA_SCOPE;
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(hints[i], '=');
        const char *key = text_format("%.*s", (int)(equals - hints[i]), hints[i]);

        if (mpi_check(MPI_Info_set(*info, key, equals + 1), "set an MPI-IO hint"))
            return -1;
    }
    return 0;
}

bool team_has_mpi(void)
{
    return true;
}

static int count_neighbours(const char *doing)
{
    MPI_Comm host;

    if (mpi_check(MPI_Comm_split_type(team, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host), doing))
        return -1;
    if (mpi_check(MPI_Comm_size(host, &neighbours), doing))
        return -1;
    return mpi_check(MPI_Comm_free(&host), doing);
}

int team_start(void)
{
    const char *doing = "start MPI";

    if (mpi_check(MPI_Init(NULL, NULL), doing))
        return -1;
    if (mpi_check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), doing))
        return -1;

    if (mpi_check(MPI_Comm_dup(MPI_COMM_WORLD, &team), doing))
        return -1;
    if (mpi_check(MPI_Comm_rank(team, &rank), doing))
        return -1;
    if (mpi_check(MPI_Comm_size(team, &size), doing))
        return -1;

    return count_neighbours(doing);
}

unsigned team_rank(void)
{
    return (unsigned)rank;
}

unsigned team_size(void)
{
    return (unsigned)size;
}

unsigned team_neighbours(void)
{
    return (unsigned)neighbours;
}

/* Starts finding the lowest rank that has failed. Every collective call starts with this vote, so
 * that a failed rank's last one matches whichever comes next. */
static int begin_vote(bool failed, MPI_Request *request)
{
    static int vote; /* MPI reads it after this returns */

    vote = failed ? rank : NO_RANK;
    return mpi_check(MPI_Iallreduce(&vote, &first_failed, 1, MPI_INT, MPI_MIN, team, request),
                     REACHING);
}

int team_agree(int result)
{
    if (result || error_status())
        return -1; /* team_settle tells the others */
    if (size == 1)
        return 0;

    MPI_Request request;
    if (begin_vote(false, &request))
        return -1;
    if (mpi_check(MPI_Wait(&request, MPI_STATUS_IGNORE), REACHING))
        return -1;

    return first_failed == NO_RANK ? 0 : fail("rank %d failed", first_failed);
}

int team_broadcast(void *record, size_t bytes)
{
    if (team_agree(0))
        return -1;

    return mpi_check(MPI_Bcast(record, (int)bytes, MPI_BYTE, 0, team), REACHING);
}

int team_fetch(void *record, size_t bytes, unsigned distance)
{
    if (team_agree(0))
        return -1;

    int from = (int)((team_rank() + distance) % team_size());
    int to = (int)((team_rank() + team_size() - distance % team_size()) % team_size());
    return mpi_check(MPI_Sendrecv_replace(record, (int)bytes, MPI_BYTE, to, TAG_FETCH, from,
                                          TAG_FETCH, team, MPI_STATUS_IGNORE),
                     REACHING);
}

/* MPI wants the result in the later record. The earlier one may not be changed, and neither can be
 * assumed aligned. */
static void merge_pair(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    static _Alignas(max_align_t) char into[MAX_RECORD];
    static _Alignas(max_align_t) char from[MAX_RECORD];
    (void)type;

    for (size_t i = 0; i < (size_t)*count; i++) {
        size_t offset = i * record_bytes;

        memcpy(into, (char *)earlier + offset, record_bytes);
        memcpy(from, (char *)later + offset, record_bytes);
        merge_records(into, from);
        memcpy((char *)later + offset, into, record_bytes);
    }
}

int team_merge(void *record, size_t bytes, void (*merge)(void *into, const void *from))
{
    const char *doing = "merge the ranks' results";

    if (bytes > MAX_RECORD)
        return fail("a record is too large to merge");
    if (team_agree(0))
        return -1;

    MPI_Datatype type;
    if (mpi_check(MPI_Type_contiguous((int)bytes, MPI_BYTE, &type), doing))
        return -1;
    if (mpi_check(MPI_Type_commit(&type), doing))
        return -1;

    MPI_Op operation;
    const int commutes = 0; /* so that records merge in rank order */
    merge_records = merge;
    record_bytes = bytes;
    if (mpi_check(MPI_Op_create(merge_pair, commutes, &operation), doing))
        return -1;
    if (mpi_check(MPI_Allreduce(MPI_IN_PLACE, record, 1, type, operation, team), doing))
        return -1;

    if (mpi_check(MPI_Op_free(&operation), doing))
        return -1;
    return mpi_check(MPI_Type_free(&type), doing);
}

int team_gather(const void *record, size_t bytes, void *all)
{
    if (team_agree(0))
        return -1;

    return mpi_check(MPI_Gather(record, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, 0, team),
                     "gather the ranks' results");
}

static enum wait_end wait_for_vote(MPI_Request *request)
{
    uint64_t wait_ns = WAIT_NS + min_u64(team_rank(), MAX_EXTRA_WAITS) * EXTRA_WAIT_NS_PER_RANK;
    uint64_t tic = gauge_tic();

    while (gauge_toc(tic) < wait_ns) {
        int all_voted = 0;
        if (MPI_Test(request, &all_voted, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            return GAVE_UP;
        if (all_voted)
            return ALL_VOTED;

        int printed = 0;
        if (MPI_Iprobe(MPI_ANY_SOURCE, TAG_FAILURE_PRINTED, team, &printed, MPI_STATUS_IGNORE) !=
            MPI_SUCCESS)
            return GAVE_UP;
        if (printed)
            return PRINTED_ELSEWHERE;

        (void)usleep(POLL_US);
    }
    return GAVE_UP;
}

/* Tells the other ranks that they need not print their failures. It waits for none of them. */
static void announce_printing(void)
{
    for (int other = 0; other < size; other++) {
        if (other == rank)
            continue;

        MPI_Request request;
        if (MPI_Isend(NULL, 0, MPI_BYTE, other, TAG_FAILURE_PRINTED, team, &request) == MPI_SUCCESS)
            (void)MPI_Request_free(&request);
    }
}

/* Returns whether this rank, which has failed, is the one to print. */
static bool settle_own_failure(void)
{
    MPI_Request request;
    if (begin_vote(true, &request))
        return true;

    enum wait_end end = wait_for_vote(&request);
    if (end == ALL_VOTED)
        return first_failed == rank;

    vote_abandoned = true;
    if (end == PRINTED_ELSEWHERE)
        return false;

    announce_printing();
    return true;
}

bool team_settle(bool failed)
{
    if (size == 1)
        return true;

    /* An earlier vote has found another rank's failure. */
    if (first_failed != NO_RANK)
        return false;

    return failed ? settle_own_failure() : team_agree(0) == 0;
}

void team_finish(bool failed)
{
    if (team == MPI_COMM_NULL)
        return;

    /* After a failure, finalizing would have HDF5 close its files, which takes all ranks. Leaving
     * without it has the launcher end the rest. The barrier, where all ranks can reach one, holds
     * that off until the message is out. */
    if (!failed || size == 1)
        (void)MPI_Finalize();
    else if (!vote_abandoned)
        (void)MPI_Barrier(team);
}
