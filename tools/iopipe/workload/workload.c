#include "iopipe/workload/workload.h"

#include "app/dataset_options.h"
#include "hdf5/parallel.h"
#include "team/team.h"

#include <string.h>

#define CLASSIC_EXTENT 1000 /* elements on each of two axes */
#define DEFAULT_SIZE_BYTES (256 * MIB)
#define DEFAULT_REQUEST_BYTES MIB
#define DEFAULT_USER_BYTES GIB
#define DEFAULT_RUNS 5

/* Room beside the data, so that the core driver allocates its image once. */
#define CORE_METADATA_BYTES MIB

/* Under --alignment, objects of this size or more are aligned even if they are smaller than it. */
#define ALIGNMENT_THRESHOLD_BYTES (64 * KIB)

const char *const driver_names[] = {"sec2", "core", "stdio", "direct", NULL};
const char *const request_order_names[] = {"seq", "random", NULL};
const char *const decomposition_names[] = {"blocked", "interleaved", NULL};
const char *const op_names[] = {"read", "write", NULL};

int workload_add_hint(struct workload *workload, const char *hint)
{
    const char *equals = strchr(hint, '=');
    if (!equals || equals == hint || equals[1] == '\0')
        return fail_usage("--hint: '%s' is not KEY=VALUE; for example cb_nodes=4", hint);
    if (workload->hint_count == MAX_HINTS)
        return fail_usage("--hint: at most %d can be given", MAX_HINTS);

    workload->hints[workload->hint_count++] = hint;
    return 0;
}

static bool asks_for_mpi_io(const struct workload *workload)
{
    return workload->collective || workload->collective_metadata || workload->hint_count > 0;
}

bool workload_is_parallel(const struct workload *workload)
{
    if (!team_has_mpi() || workload->file_per_rank || workload->classic)
        return false;
    return team_size() > 1 || asks_for_mpi_io(workload);
}

unsigned workload_read_partition(const struct workload *workload)
{
    return (unsigned)((team_rank() + workload->shift) % team_size());
}

static int check_mpi_options(const struct workload *workload)
{
    if (!team_has_mpi() && asks_for_mpi_io(workload))
        return fail_usage(
            "--collective, --collective-metadata and --hint need a build configured --with-mpi");

    bool needs_shared_file = workload->decomposition == DECOMPOSITION_INTERLEAVED ||
                             workload->collective || workload->collective_metadata;
    if (workload->file_per_rank && needs_shared_file)
        return fail_usage("--file-per-rank leaves nothing to interleave or to do collectively");

    if (workload->bytes_per_rank && (workload->size_bytes || workload->dataset.layout.shape.rank))
        return fail_usage("--size-per-rank replaces --size and --shape; give one of them");
    if (capped_product(workload->bytes_per_rank, team_size()) > MAX_SIZE)
        return fail_usage("--size-per-rank: the total is over the limit of 1 EiB");
    return 0;
}

/* For want of --shape. */
static int choose_shape(struct workload *workload)
{
    struct layout *layout = &workload->dataset.layout;

    if (workload->classic) {
        layout->shape = (struct shape){.rank = 2, .dim = {CLASSIC_EXTENT, CLASSIC_EXTENT}};
        return 0;
    }

    uint64_t bytes = workload->size_bytes ? workload->size_bytes : DEFAULT_SIZE_BYTES;
    if (layout->chunk.rank > 1)
        return fail_usage("--chunk: with --size the dataset has one axis; give --shape for more, "
                          "or a chunk such as 262144");
    if (workload->size_bytes % layout->element_bytes)
        return fail_usage("--size: %s bytes is not a whole number of %s elements",
                          label_count((double)bytes).text,
                          datatype_name(&workload->dataset.type).text);

    layout->shape = (struct shape){.rank = 1, .dim = {bytes / layout->element_bytes}};
    return 0;
}

/* The shape and the size each follow from the other. */
static int finish_dataset(struct workload *workload)
{
    const struct layout *layout = &workload->dataset.layout;

    if (layout->shape.rank == 0 && choose_shape(workload))
        return -1;
    if (dataset_options_check(&workload->dataset))
        return -1;

    uint64_t bytes = shape_elements(&layout->shape) * layout->element_bytes;
    if (workload->size_bytes && workload->size_bytes != bytes)
        return fail_usage("--size differs from the %s bytes of --shape; give only one of them",
                          label_count((double)bytes).text);

    workload->size_bytes = bytes;
    return 0;
}

/* The largest request up to `bytes` that cuts the dataset into equal boxes; one element or more. */
static uint64_t fitting_request(const struct layout *layout, uint64_t bytes)
{
    uint64_t slab_bytes = layout->element_bytes;

    for (unsigned axis = layout->shape.rank; axis-- > 0;) {
        uint64_t extent = layout->shape.dim[axis];
        uint64_t slabs = max_u64(1, bytes / slab_bytes);

        if (slabs >= extent) {
            slab_bytes *= extent;
            continue;
        }

        /* Only along the first axis may the last request be shorter than the others. */
        if (axis > 0)
            while (extent % slabs)
                slabs--;
        return slabs * slab_bytes;
    }
    return slab_bytes;
}

static struct sweep sweep_of_one(uint64_t value)
{
    return (struct sweep){.count = 1, .values = {{.number = (double)value}}};
}

static void set_device_defaults(struct workload *workload)
{
    if (workload->request_sizes.count == 0)
        workload->request_sizes =
            sweep_of_one(fitting_request(&workload->dataset.layout, DEFAULT_REQUEST_BYTES));
    if (workload->depths.count == 0)
        workload->depths = sweep_of_one(DEFAULT_DEPTH);
    if (workload->operations == 0)
        workload->operations = READS | WRITES;

    workload->reruns_noisy_rows = workload->runs == 0 && workload->time_s == 0;
    if (workload->runs == 0)
        workload->runs = DEFAULT_RUNS;
}

static int check_request_size(const struct workload *workload, uint64_t bytes)
{
    const struct dataset *dataset = &workload->dataset;

    if (bytes > workload->size_bytes)
        return fail_usage("--request: %s is more than the file's %s",
                          label_bytes((double)bytes).text,
                          label_bytes((double)workload->size_bytes).text);

    uint64_t fitting = fitting_request(&dataset->layout, bytes);
    if (fitting != bytes)
        return fail_usage(
            "--request: %zu bytes do not cut %s of %s into whole rows and elements; %zu would",
            bytes, label_shape(&dataset->layout.shape, "x").text,
            datatype_name(&dataset->type).text, fitting);
    return 0;
}

static int check_depths(const struct workload *workload)
{
    for (size_t i = 0; i < workload->depths.count; i++)
        if (workload->depths.values[i].number > MAX_DEPTH)
            return fail_usage("--depth: at most %d; for example %d", MAX_DEPTH, DEFAULT_DEPTH);
    return 0;
}

static int check_for_user_file(const struct workload *workload)
{
    if ((workload->operations & WRITES) || workload->fresh || workload->sync)
        return fail_usage("--file is only read; leave out --op write, --fresh and --sync");
    if (workload->describes_dataset || workload->alignment_bytes)
        return fail_usage("--file has its own layout; leave out --shape, --chunk, --type, --filter "
                          "and --alignment");
    if (workload->verify || workload->driver != DRIVER_SEC2)
        return fail_usage("--verify and --driver are for scratch files; leave them out, or --file");
    if (team_size() > 1 || asks_for_mpi_io(workload) || workload->file_per_rank ||
        workload->bytes_per_rank)
        return fail_usage("--file is read by one process; leave out mpirun and its options");
    return 0;
}

static int finish_for_user_file(struct workload *workload)
{
    if (check_for_user_file(workload))
        return -1;

    workload->operations = READS;
    if (workload->size_bytes == 0)
        workload->size_bytes = DEFAULT_USER_BYTES;
    if (workload->request_sizes.count == 0)
        workload->request_sizes = sweep_of_one(DEFAULT_REQUEST_BYTES);
    set_device_defaults(workload);
    return check_depths(workload);
}

struct workload workload_on_user_dataset(const struct workload *asked,
                                         const struct user_dataset *user)
{
    struct workload workload = *asked;

    workload.user = user;
    workload.dataset = user->dataset;
    workload.size_bytes = user->stored_bytes;
    workload.dir = user->dataset.file; /* which only has to be on the file system */
    return workload;
}

int workload_finish(struct workload *workload)
{
    const struct layout *layout = &workload->dataset.layout;

    if (workload->file)
        return finish_for_user_file(workload);
    if (workload->dataset_name)
        return fail_usage("--dataset needs --file; for example --file data.h5 --dataset /x");

    if (check_mpi_options(workload))
        return -1;
    if (workload->bytes_per_rank)
        workload->size_bytes = workload->bytes_per_rank * team_size();

    /* The classic test has one process, and by default two axes. */
    if (team_size() > 1 || (layout->shape.rank == 0 && layout->chunk.rank == 1))
        workload->classic = false;

    if (finish_dataset(workload))
        return -1;
    if (workload->classic)
        return 0;

    set_device_defaults(workload);
    if (workload->fresh && !(workload->operations & WRITES))
        return fail_usage("--fresh is about writes; leave it out, or give --op write");
    for (size_t i = 0; i < workload->request_sizes.count; i++)
        if (check_request_size(workload, (uint64_t)workload->request_sizes.values[i].number))
            return -1;
    return check_depths(workload);
}

static int set_driver(hid_t list, const struct workload *workload, bool direct)
{
    if (workload_is_parallel(workload))
        return h5_use_mpi(list, workload->hints, workload->hint_count,
                          workload->collective_metadata);
    if (direct)
        return h5_use_direct(list);

    switch (workload->driver) {
    case DRIVER_CORE:
        return H5Pset_fapl_core(list, workload->size_bytes + CORE_METADATA_BYTES, true);
    case DRIVER_STDIO:
        return H5Pset_fapl_stdio(list);
    default:
        return H5Pset_fapl_sec2(list);
    }
}

static int set_properties(hid_t list, const struct workload *workload, bool direct)
{
    if (set_driver(list, workload, direct) < 0)
        return -1;

    uint64_t alignment = workload->alignment_bytes;
    if (alignment == 0)
        return 0;
    return H5Pset_alignment(list, min_u64(alignment, ALIGNMENT_THRESHOLD_BYTES), alignment);
}

hid_t file_access_list(const struct workload *workload, bool direct)
{
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    if (list >= 0 && set_properties(list, workload, direct) >= 0)
        return list;

    h5_record("cannot use the %s driver", driver_names[workload->driver]);
    (void)h5_close(&list);
    return -1;
}
