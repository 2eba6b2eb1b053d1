/* MPI-IO at explicit offsets, independent or collective. */
#include "engine.h"

#ifdef HAVE_MPI
#include "team/mpi.h"

#include <limits.h>

struct mpiio {
    MPI_Info info;
    MPI_File file;
    bool open;
    const char *doing;
};

static const char *obstacle(const struct job *job)
{
    if (job->direct)
        return "MPI-IO has no portable O_DIRECT; use --cold --sync, or a --hint that your MPI "
               "knows";
    return job->request_bytes > INT_MAX
               ? "MPI-IO counts bytes in an int; use a --request under 2 GiB"
               : NULL;
}

static int setup(struct job *job)
{
    struct mpiio *mpiio = job->state;
    mpiio->doing = text_format("%s '%s'", job->writing ? "write" : "read", job->path);
    return mpi_hints(job->workload->hints, job->workload->hint_count, &mpiio->info);
}

static void teardown(struct job *job)
{
    struct mpiio *mpiio = job->state;
    if (mpiio->info != MPI_INFO_NULL)
        (void)mpi_check(MPI_Info_free(&mpiio->info), "free MPI-IO hints");
}

static int open_file(struct job *job)
{
    struct mpiio *mpiio = job->state;
    MPI_Comm sharers = job->workload->file_per_rank ? MPI_COMM_SELF : MPI_COMM_WORLD;
    mpiio->open = !mpi_check(MPI_File_open(sharers, job->path,
                                           job->writing ? MPI_MODE_WRONLY : MPI_MODE_RDONLY,
                                           mpiio->info, &mpiio->file),
                             mpiio->doing);
    return mpiio->open ? 0 : -1;
}

static int submit(struct job *job, struct request **requests, unsigned count)
{
    const struct mpiio *mpiio = job->state;
    const struct request *request = *requests;
    MPI_Status status;
    int bytes = (int)request->bytes, moved;
    (void)count;
    int code = job->writing ? (job->collective ? MPI_File_write_at_all : MPI_File_write_at)(
                                  mpiio->file, (MPI_Offset)request->offset, request->buffer, bytes,
                                  MPI_BYTE, &status)
                            : (job->collective ? MPI_File_read_at_all : MPI_File_read_at)(
                                  mpiio->file, (MPI_Offset)request->offset, request->buffer, bytes,
                                  MPI_BYTE, &status);
    if (mpi_check(code, mpiio->doing) ||
        mpi_check(MPI_Get_count(&status, MPI_BYTE, &moved), mpiio->doing))
        return -1;
    /* Some MPI libraries report a full disk only as a short count. */
    return bytes && moved != bytes
               ? fail("cannot %s: MPI-IO moved %d of %d bytes", mpiio->doing, moved, bytes)
               : 0;
}

static int sync_file(struct job *job)
{
    const struct mpiio *mpiio = job->state;
    return mpi_check(MPI_File_sync(mpiio->file), mpiio->doing);
}

static int close_file(struct job *job)
{
    struct mpiio *mpiio = job->state;
    return mpiio->open ? mpi_check(MPI_File_close(&mpiio->file), mpiio->doing) : 0;
}

const struct engine engine_mpiio = {.row = "mpiio",
                                    .state_bytes = sizeof(struct mpiio),
                                    .obstacle = obstacle,
                                    .setup = setup,
                                    .teardown = teardown,
                                    .open = open_file,
                                    .submit = submit,
                                    .sync = sync_file,
                                    .close = close_file};
#else
static const char *obstacle(const struct job *job)
{
    (void)job;
    return "this build has no MPI; configure --with-mpi";
}

const struct engine engine_mpiio = {.row = "mpiio", .obstacle = obstacle};
#endif
