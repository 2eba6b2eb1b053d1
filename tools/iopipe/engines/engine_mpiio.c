/* MPI-IO at explicit offsets, independent or collective. */
#include "iopipe/engines/internal.h"

#ifdef HAVE_MPI
#include "team/mpi.h"

#include <limits.h>

struct mpiio {
    MPI_Info hints;
    MPI_File file;
    bool is_open;
    const char *action; /* "read 'PATH'", for errors; made outside the timer */
};

static const char *obstacle(const struct job *job)
{
    if (job->direct)
        return "MPI-IO has no portable O_DIRECT; use --cold --sync, or a --hint that your MPI "
               "knows";
    if (job->request_bytes > INT_MAX)
        return "MPI-IO counts bytes in an int; use a --request under 2 GiB";
    return NULL;
}

static int setup(struct job *job)
{
    struct mpiio *mpiio = job->state;

    mpiio->action = text_format("%s '%s'", job->writing ? "write" : "read", job->path);
    return mpi_hints(job->workload->hints, job->workload->hint_count, &mpiio->hints);
}

static void teardown(struct job *job)
{
    struct mpiio *mpiio = job->state;

    if (mpiio->hints != MPI_INFO_NULL)
        (void)mpi_check(MPI_Info_free(&mpiio->hints), "free MPI-IO hints");
}

static int open_file(struct job *job)
{
    struct mpiio *mpiio = job->state;
    MPI_Comm ranks = job->workload->file_per_rank ? MPI_COMM_SELF : MPI_COMM_WORLD;
    int mode = job->writing ? MPI_MODE_WRONLY : MPI_MODE_RDONLY;
    if (job->creating)
        mode |= MPI_MODE_CREATE;

    int code = MPI_File_open(ranks, job->path, mode, mpiio->hints, &mpiio->file);
    mpiio->is_open = code == MPI_SUCCESS;
    return mpi_check(code, mpiio->action);
}

/* Returns MPI's error code. */
static int write_or_read(const struct job *job, const struct io_request *request,
                         MPI_Status *status)
{
    const struct mpiio *mpiio = job->state;
    MPI_Offset offset = (MPI_Offset)request->offset;
    int bytes = (int)request->bytes;

    if (job->writing && job->collective)
        return MPI_File_write_at_all(mpiio->file, offset, request->buffer, bytes, MPI_BYTE, status);
    if (job->writing)
        return MPI_File_write_at(mpiio->file, offset, request->buffer, bytes, MPI_BYTE, status);
    if (job->collective)
        return MPI_File_read_at_all(mpiio->file, offset, request->buffer, bytes, MPI_BYTE, status);
    return MPI_File_read_at(mpiio->file, offset, request->buffer, bytes, MPI_BYTE, status);
}

static int transfer(struct job *job, struct io_request *request)
{
    const struct mpiio *mpiio = job->state;

    MPI_Status status;
    if (mpi_check(write_or_read(job, request, &status), mpiio->action))
        return -1;

    /* Some MPI libraries report a full disk only as a short count. */
    int bytes = (int)request->bytes;
    int moved;
    if (mpi_check(MPI_Get_count(&status, MPI_BYTE, &moved), mpiio->action))
        return -1;
    if (bytes && moved != bytes)
        return fail("cannot %s: MPI-IO moved %d of %d bytes", mpiio->action, moved, bytes);
    return 0;
}

static int sync_file(struct job *job)
{
    const struct mpiio *mpiio = job->state;

    return mpi_check(MPI_File_sync(mpiio->file), mpiio->action);
}

static int close_file(struct job *job)
{
    struct mpiio *mpiio = job->state;

    return mpiio->is_open ? mpi_check(MPI_File_close(&mpiio->file), mpiio->action) : 0;
}

const struct engine engine_mpiio = {
    .row_name = "mpiio",
    .file_kind = FILE_RAW,
    .collective = true,
    .state_bytes = sizeof(struct mpiio),
    .obstacle = obstacle,
    .setup = setup,
    .teardown = teardown,
    .open = open_file,
    .transfer = transfer,
    .sync = sync_file,
    .close = close_file,
};

#else

static const char *obstacle(const struct job *job)
{
    (void)job;
    return "this build has no MPI; configure --with-mpi";
}

const struct engine engine_mpiio = {
    .row_name = "mpiio",
    .file_kind = FILE_RAW,
    .obstacle = obstacle,
};

#endif
