#include "team/mpi.h"

#include "base/text.h"
#include "gauge/gauge.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* A rank that has failed waits this long for the others, which may be deep in a transfer or stuck
 * in a collective call that it has left. Higher ranks wait a little longer, so that the lowest
 * speaks. */
#define PATIENCE_NS 1000000000U
#define PATIENCE_STEP_NS 100000000U

static MPI_Comm team = MPI_COMM_NULL;
static int rank, size = 1, neighbours = 1;
static int first_failed = INT_MAX; /* once all have agreed that one has */
static bool agreed = true;
static void (*merge_records)(void *into, const void *from);
static size_t record_bytes;

int mpi_check(int code, const char *doing)
{
    char reason[MPI_MAX_ERROR_STRING] = "";
    if (code == MPI_SUCCESS)
        return 0;
    (void)MPI_Error_string(code, reason, &(int){0});
    return fail("cannot %s: %s", doing, reason);
}

int mpi_hints(const char *const *hints, size_t count, MPI_Info *info)
{
    *info = MPI_INFO_NULL;
    if (count && mpi_check(MPI_Info_create(info), "make MPI-IO hints"))
        return -1;
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(hints[i], '=');
        if (mpi_check(MPI_Info_set(*info, text_format("%.*s", (int)(equals - hints[i]), hints[i]),
                                   equals + 1),
                      "set an MPI-IO hint"))
            return -1;
    }
    return 0;
}

bool team_has_mpi(void)
{
    return true;
}

int team_start(void)
{
    MPI_Comm host;
    const char *doing = "start MPI";
    return mpi_check(MPI_Init(NULL, NULL), doing) ||
                   mpi_check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), doing) ||
                   mpi_check(MPI_Comm_dup(MPI_COMM_WORLD, &team), doing) ||
                   mpi_check(MPI_Comm_rank(team, &rank), doing) ||
                   mpi_check(MPI_Comm_size(team, &size), doing) ||
                   mpi_check(
                       MPI_Comm_split_type(team, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
                       doing) ||
                   mpi_check(MPI_Comm_size(host, &neighbours), doing) ||
                   mpi_check(MPI_Comm_free(&host), doing)
               ? -1
               : 0;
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

/* Every collective call starts with this one, so that a failed rank's last one matches whichever
 * comes next.
 */
static int begin_agreeing(bool failed, MPI_Request *request)
{
    static int vote;
    vote = failed ? rank : INT_MAX;
    return mpi_check(MPI_Iallreduce(&vote, &first_failed, 1, MPI_INT, MPI_MIN, team, request),
                     "reach the other ranks");
}

int team_agree(int result)
{
    MPI_Request request;
    if (result || error_status())
        return -1; /* team_settle tells the others */
    if (size == 1)
        return 0;
    if (begin_agreeing(false, &request) ||
        mpi_check(MPI_Wait(&request, MPI_STATUS_IGNORE), "reach the other ranks"))
        return -1;
    return first_failed == INT_MAX ? 0 : fail("rank %d failed", first_failed);
}

int team_share(void *record, size_t bytes)
{
    return team_agree(0) || mpi_check(MPI_Bcast(record, (int)bytes, MPI_BYTE, 0, team),
                                      "reach the other ranks")
               ? -1
               : 0;
}

int team_fetch(void *record, size_t bytes, unsigned distance)
{
    int from = (int)((team_rank() + distance) % team_size()),
        to = (int)((team_rank() + team_size() - distance % team_size()) % team_size());
    return team_agree(0) || mpi_check(MPI_Sendrecv_replace(record, (int)bytes, MPI_BYTE, to, 1,
                                                           from, 1, team, MPI_STATUS_IGNORE),
                                      "reach the other ranks")
               ? -1
               : 0;
}

/* MPI wants the result in the later record, and lets the earlier one be neither changed nor assumed
 * aligned.
 */
static void merge_pair(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    static _Alignas(max_align_t) char pair[2][MAX_RECORD];
    (void)type;
    for (size_t i = 0; i < (size_t)*count; i++) {
        memcpy(pair[0], (char *)earlier + i * record_bytes, record_bytes);
        memcpy(pair[1], (char *)later + i * record_bytes, record_bytes);
        merge_records(pair[0], pair[1]);
        memcpy((char *)later + i * record_bytes, pair[0], record_bytes);
    }
}

int team_merge(void *record, size_t bytes, void (*merge)(void *into, const void *from))
{
    MPI_Datatype type;
    MPI_Op operation;
    const char *doing = "merge the ranks' results";
    if (bytes > MAX_RECORD)
        return fail("a record is too large to merge");
    merge_records = merge;
    record_bytes = bytes;
    return team_agree(0) || mpi_check(MPI_Type_contiguous((int)bytes, MPI_BYTE, &type), doing) ||
                   mpi_check(MPI_Type_commit(&type), doing) ||
                   mpi_check(MPI_Op_create(merge_pair, 0, &operation), doing) ||
                   mpi_check(MPI_Allreduce(MPI_IN_PLACE, record, 1, type, operation, team),
                             doing) ||
                   mpi_check(MPI_Op_free(&operation), doing) ||
                   mpi_check(MPI_Type_free(&type), doing)
               ? -1
               : 0;
}

int team_gather(const void *record, size_t bytes, void *all)
{
    return team_agree(0) || mpi_check(MPI_Gather(record, (int)bytes, MPI_BYTE, all, (int)bytes,
                                                 MPI_BYTE, 0, team),
                                      "gather the ranks' results")
               ? -1
               : 0;
}

/* Without the others: speak unless another failed rank already has, and tell them all so. */
static bool speak_alone(MPI_Request *request)
{
    int heard = 0, done = 0;
    for (uint64_t tic = gauge_tic();
         !heard && !done &&
         gauge_toc(tic) < PATIENCE_NS + min_u64(team_rank(), 10) * PATIENCE_STEP_NS;
         (void)usleep(1000))
        if (MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
            MPI_Iprobe(MPI_ANY_SOURCE, 0, team, &heard, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            break;
    agreed = done;
    if (done)
        return first_failed == rank;
    for (int other = 0; !heard && other < size; other++)
        if (other != rank && MPI_Isend(NULL, 0, MPI_BYTE, other, 0, team, request) == MPI_SUCCESS)
            (void)MPI_Request_free(request);
    return !heard;
}

bool team_settle(bool failed)
{
    static MPI_Request request;
    if (size == 1)
        return true;
    if (first_failed != INT_MAX)
        return false;
    if (failed)
        return begin_agreeing(true, &request) || speak_alone(&request);
    return !team_agree(0);
}

void team_finish(bool failed)
{
    if (team == MPI_COMM_NULL)
        return;
    /* After a failure, finalizing would have HDF5 close its files, which takes all ranks. Leaving
     * without it has the launcher end the rest; where it can, that waits until the message is out.
     */
    if (!failed || size == 1)
        (void)MPI_Finalize();
    else if (agreed)
        (void)MPI_Barrier(team);
}
