/* H5Dread and H5Dwrite of the part of one dataset that holds each request's bytes. */
#include "engine.h"

#include "access/dataspace.h"
#include "storage.h"

struct hdf5 {
    hid_t access, transfer, type, file, dataset, file_space, memory_space;
    struct shape memory_shape;
};

static const char *obstacle(const struct job *job)
{
    unsigned driver = job->workload->driver;
    if (workload_is_parallel(job->workload) && (job->direct || driver != DRIVER_SEC2))
        return "a shared file needs HDF5's MPI-IO driver, which has no O_DIRECT; leave out "
               "--driver and "
               "--direct, or use --file-per-rank";
    if (workload_is_parallel(job->workload) && job->workload->spec.filters.count && job->writing &&
        !job->collective)
        return "parallel HDF5 writes filtered data only collectively; add --collective";
    if (job->direct && driver != DRIVER_SEC2 && driver != DRIVER_DIRECT)
        return text_format("HDF5's %s driver cannot use O_DIRECT; leave out --direct or --driver",
                           driver_names[driver]);
    return job->direct ? h5_direct_obstacle() : NULL;
}

static int setup(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    hdf5->type = create_type(&job->workload->spec.type);
    hdf5->access = workload_file_access(job->workload, job->direct);
    hdf5->file_space = h5_space(&job->workload->spec.layout.shape);
    hdf5->transfer = job->collective ? h5_collective_list() : H5P_DEFAULT;
    return hdf5->access < 0 || hdf5->transfer < 0 || hdf5->file_space < 0 ? -1 : 0;
}

static void teardown(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    (void)h5_close(&hdf5->type);
    (void)h5_close(&hdf5->access);
    (void)h5_close(&hdf5->transfer);
    (void)h5_close(&hdf5->file_space);
    (void)h5_close(&hdf5->memory_space);
}

static int open_dataset(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    hdf5->file = job->creating ? H5Fcreate(job->path, H5F_ACC_TRUNC, H5P_DEFAULT, hdf5->access)
                               : H5Fopen(job->path, job->writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY,
                                         hdf5->access);
    if (hdf5->file >= 0)
        hdf5->dataset = job->creating
                            ? create_dataset(&job->workload->spec, hdf5->file, "data", NULL)
                            : H5Dopen2(hdf5->file, "data", H5P_DEFAULT);
    return hdf5->file < 0 || hdf5->dataset < 0 ? h5_fail("cannot open '%s'", job->path) : 0;
}

static int submit(struct job *job, struct request **requests, unsigned count)
{
    struct hdf5 *hdf5 = job->state;
    const struct request *request = *requests;
    struct selection selection;
    (void)count;
    workload_select(job->workload, request->offset, request->bytes, &selection);
    if (h5_select(hdf5->file_space, &selection) ||
        h5_fit_space(&hdf5->memory_space, &hdf5->memory_shape, &selection))
        return -1;
    herr_t result = job->writing ? H5Dwrite(hdf5->dataset, hdf5->type, hdf5->memory_space,
                                            hdf5->file_space, hdf5->transfer, request->buffer)
                                 : H5Dread(hdf5->dataset, hdf5->type, hdf5->memory_space,
                                           hdf5->file_space, hdf5->transfer, request->buffer);
    if (result < 0)
        return h5_fail("cannot %s '%s'", job->writing ? "write" : "read", job->path);
    return job->collective && request->bytes ? h5_note_collective(hdf5->transfer, &job->granted)
                                             : 0;
}

/* H5Fflush only hands the data to the kernel. */
static int sync_file(struct job *job)
{
    const struct hdf5 *hdf5 = job->state;
    return H5Fflush(hdf5->file, H5F_SCOPE_LOCAL) < 0 ? h5_fail("cannot flush '%s'", job->path)
                                                     : storage_sync(job->path);
}

static int close_file(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    int result = h5_close(&hdf5->dataset);
    return h5_close(&hdf5->file) | result;
}

const struct engine engine_hdf5 = {.row = "hdf5",
                                   .file = FILE_HDF5,
                                   .state_bytes = sizeof(struct hdf5),
                                   .obstacle = obstacle,
                                   .setup = setup,
                                   .teardown = teardown,
                                   .open = open_dataset,
                                   .submit = submit,
                                   .sync = sync_file,
                                   .close = close_file};
