/* The hdf5 engine under --file: H5Dread of the user's dataset, with its I/O timed apart. A
 * request's offset is the number of a box. */
#include "iopipe/engines/internal.h"

struct user_hdf5 {
    struct box_reader reader;
    struct io_counts counts;
};

static const char *obstacle(const struct job *job)
{
    return job->direct ? "HDF5 reads a user's file without O_DIRECT; use --cold instead" : NULL;
}

static int setup(struct job *job)
{
    struct user_hdf5 *hdf5 = job->state;

    return box_reader_init(&hdf5->reader, job->workload->user, job->request_bytes);
}

static void teardown(struct job *job)
{
    struct user_hdf5 *hdf5 = job->state;

    box_reader_free(&hdf5->reader);
}

static int open_dataset(struct job *job)
{
    struct user_hdf5 *hdf5 = job->state;

    hdf5->counts = (struct io_counts){.on_read = driver_read_add_ns, .context = &job->open_io_ns};
    int result = box_reader_open(&hdf5->reader, &hdf5->counts, NULL);

    hdf5->counts.context = &job->transfer_io_ns;
    return result;
}

static int transfer(struct job *job, struct io_request *request)
{
    struct user_hdf5 *hdf5 = job->state;

    return box_reader_read(&hdf5->reader, request->offset);
}

static int close_file(struct job *job)
{
    struct user_hdf5 *hdf5 = job->state;

    return box_reader_close(&hdf5->reader);
}

const struct engine engine_user_hdf5 = {
    .row_name = "hdf5",
    .file_kind = FILE_HDF5,
    .state_bytes = sizeof(struct user_hdf5),
    .obstacle = obstacle,
    .setup = setup,
    .teardown = teardown,
    .open = open_dataset,
    .transfer = transfer,
    .close = close_file,
};
