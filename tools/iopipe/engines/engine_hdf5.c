/* H5Dread and H5Dwrite of the hyperslab of one dataset that holds each request's bytes. */
#include "iopipe/engines/internal.h"

#include "access/dataspace.h"
#include "dataset/create.h"
#include "hdf5/h5.h"

struct hdf5 {
    /* From setup to teardown. */
    hid_t type;
    hid_t access_list;
    hid_t transfer_list;
    hid_t file_space;
    hid_t memory_space;
    struct shape memory_shape;

    /* From open to close. */
    hid_t file;
    hid_t dataset;
};

static const char *obstacle(const struct job *job)
{
    const struct workload *workload = job->workload;
    unsigned driver = workload->driver;

    if (workload_is_parallel(workload)) {
        if (job->direct || driver != DRIVER_SEC2)
            return "a shared file needs HDF5's MPI-IO driver, which has no O_DIRECT; leave out "
                   "--driver and --direct, or use --file-per-rank";
        if (workload->dataset.filters.count && job->writing && !job->collective)
            return "parallel HDF5 writes filtered data only collectively; add --collective";
    }

    if (!job->direct)
        return NULL;
    if (driver != DRIVER_SEC2 && driver != DRIVER_DIRECT)
        return text_format("HDF5's %s driver cannot use O_DIRECT; leave out --direct or --driver",
                           driver_names[driver]);
    return h5_direct_obstacle();
}

static int setup(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    const struct dataset *dataset = &job->workload->dataset;

    hdf5->type = create_type(&dataset->type);
    if (hdf5->type < 0)
        return -1;

    hdf5->access_list = file_access_list(job->workload, job->direct);
    if (hdf5->access_list < 0)
        return -1;

    hdf5->file_space = h5_space(&dataset->layout.shape);
    if (hdf5->file_space < 0)
        return -1;

    hdf5->transfer_list = job->collective ? h5_collective_list() : H5P_DEFAULT;
    return hdf5->transfer_list < 0 ? -1 : 0;
}

static void teardown(struct job *job)
{
    struct hdf5 *hdf5 = job->state;

    (void)H5_CLOSE(&hdf5->type, &hdf5->access_list, &hdf5->transfer_list, &hdf5->file_space,
                   &hdf5->memory_space);
}

static int open_dataset(struct job *job)
{
    struct hdf5 *hdf5 = job->state;
    unsigned mode = job->writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY;

    if (job->creating)
        hdf5->file = H5Fcreate(job->path, H5F_ACC_TRUNC, H5P_DEFAULT, hdf5->access_list);
    else
        hdf5->file = H5Fopen(job->path, mode, hdf5->access_list);
    if (hdf5->file < 0)
        return h5_fail("cannot open '%s'", job->path);

    if (job->creating)
        hdf5->dataset = create_dataset(&job->workload->dataset, hdf5->file, DATASET_NAME, NULL);
    else
        hdf5->dataset = H5Dopen2(hdf5->file, DATASET_NAME, H5P_DEFAULT);
    return hdf5->dataset < 0 ? h5_fail("cannot open '%s'", job->path) : 0;
}

/* workload_finish has checked that each request's bytes are one box of the dataset. */
static void select_request(const struct layout *layout, const struct io_request *request,
                           struct selection *selection)
{
    uint64_t first = request->offset / layout->element_bytes;
    uint64_t count = request->bytes / layout->element_bytes;

    selection->kind = SELECT_REGULAR;
    selection->rank = layout->shape.rank;
    selection->elements = count;

    for (unsigned i = layout->shape.rank; i-- > 0;) {
        uint64_t extent = layout->shape.dim[i];

        selection->axis[i] = (struct axis){
            .start = first % extent,
            .stride = 1,
            .count = 1,
            .block = min_u64(count, extent),
        };
        first /= extent;
        count = ceil_div(count, extent);
    }
}

static int transfer(struct job *job, struct io_request *request)
{
    struct hdf5 *hdf5 = job->state;

    struct selection selection;
    select_request(&job->workload->dataset.layout, request, &selection);
    if (h5_select(hdf5->file_space, &selection))
        return -1;
    if (h5_fit_space(&hdf5->memory_space, &hdf5->memory_shape, &selection))
        return -1;

    herr_t result;
    if (job->writing)
        result = H5Dwrite(hdf5->dataset, hdf5->type, hdf5->memory_space, hdf5->file_space,
                          hdf5->transfer_list, request->buffer);
    else
        result = H5Dread(hdf5->dataset, hdf5->type, hdf5->memory_space, hdf5->file_space,
                         hdf5->transfer_list, request->buffer);
    if (result < 0)
        return h5_fail("cannot %s '%s'", job->writing ? "write" : "read", job->path);

    if (job->collective && request->bytes)
        return h5_note_collective(hdf5->transfer_list, &job->collective_calls);
    return 0;
}

static int sync_file(struct job *job)
{
    const struct hdf5 *hdf5 = job->state;

    /* H5Fflush only hands the data to the kernel. */
    if (H5Fflush(hdf5->file, H5F_SCOPE_LOCAL) < 0)
        return h5_fail("cannot flush '%s'", job->path);
    return page_cache_sync(job->path);
}

static int close_file(struct job *job)
{
    struct hdf5 *hdf5 = job->state;

    return H5_CLOSE(&hdf5->dataset, &hdf5->file);
}

const struct engine engine_hdf5 = {
    .row_name = "hdf5",
    .file_kind = FILE_HDF5,
    .collective = true,
    .state_bytes = sizeof(struct hdf5),
    .obstacle = obstacle,
    .setup = setup,
    .teardown = teardown,
    .open = open_dataset,
    .transfer = transfer,
    .sync = sync_file,
    .close = close_file,
};
