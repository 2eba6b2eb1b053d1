#include "workload.h"

#include "engine.h"

#include "app/sweep_json.h"
#include "dataset/parallel.h"
#include "team/team.h"

#include <math.h>
#include <string.h>

const char *const driver_names[] = {"sec2", "core", "stdio", "direct", NULL};

/* The largest request up to `bytes` that cuts the dataset into equal boxes; at least one element.
 */
static uint64_t fitting_request(const struct layout *layout, uint64_t bytes)
{
    uint64_t slab = layout->element_bytes;
    for (unsigned i = layout->shape.rank; i-- > 0; slab *= layout->shape.dim[i]) {
        uint64_t extent = layout->shape.dim[i], count = max_u64(1, bytes / slab);
        if (count >= extent)
            continue;
        while (i > 0 && extent % count)
            count--;
        return count * slab;
    }
    return slab;
}

void workload_select(const struct workload *workload, uint64_t offset, uint64_t bytes,
                     struct selection *selection)
{
    const struct shape *shape = &workload->spec.layout.shape;
    uint64_t element = workload->size_bytes / shape_elements(shape), first = offset / element,
             count = bytes / element;
    selection->kind = SELECT_REGULAR;
    selection->rank = shape->rank;
    selection->elements = count;
    for (unsigned i = shape->rank; i-- > 0;
         first /= shape->dim[i], count = ceil_div(count, shape->dim[i]))
        selection->axis[i] =
            (struct axis){first % shape->dim[i], 1, 1, min_u64(count, shape->dim[i])};
}

static int settle_shape(struct workload *workload)
{
    struct dataset *spec = &workload->spec;
    uint64_t element = spec->layout.element_bytes;
    if (!spec->layout.shape.rank && spec->layout.chunk.rank > 1 && !workload->classic)
        return fail_usage(
            "--chunk: with --size the dataset has one axis; give --shape for more, or a chunk "
            "such as 262144");
    if (!spec->layout.shape.rank && workload->size_bytes % element)
        return fail_usage("--size: %s bytes is not a whole number of %s elements",
                          label_count((double)workload->size_bytes).text,
                          datatype_name(&spec->type).text);
    if (!spec->layout.shape.rank)
        spec->layout.shape =
            workload->classic
                ? (struct shape){2, {1000, 1000}}
                : (struct shape){
                      1, {(workload->size_bytes ? workload->size_bytes : 256 * MIB) / element}};
    if (dataset_options_check(spec))
        return -1;
    uint64_t bytes = shape_elements(&spec->layout.shape) * element;
    if (workload->size_bytes && workload->size_bytes != bytes)
        return fail_usage("--size differs from the %s bytes of --shape; give only one of them",
                          label_count((double)bytes).text);
    workload->size_bytes = bytes;
    return 0;
}

int workload_add_hint(struct workload *workload, const char *hint)
{
    const char *equals = strchr(hint, '=');
    if (!equals || equals == hint || !equals[1])
        return fail_usage("--hint: '%s' is not KEY=VALUE; for example cb_nodes=4", hint);
    if (workload->hint_count == MAX_HINTS)
        return fail_usage("--hint: at most %d can be given", MAX_HINTS);
    workload->hints[workload->hint_count++] = hint;
    return 0;
}

bool workload_is_parallel(const struct workload *workload)
{
    return team_has_mpi() && !workload->file_per_rank && !workload->classic &&
           (team_size() > 1 || workload->collective || workload->collective_metadata ||
            workload->hint_count);
}

static int settle_ranks(struct workload *workload)
{
    if (!team_has_mpi() &&
        (workload->collective || workload->collective_metadata || workload->hint_count))
        return fail_usage(
            "--collective, --collective-metadata and --hint need a build configured --with-mpi");
    if (workload->file_per_rank &&
        (workload->interleaved || workload->collective || workload->collective_metadata))
        return fail_usage("--file-per-rank leaves nothing to interleave or to do collectively");
    if (workload->rank_bytes && (workload->size_bytes || workload->spec.layout.shape.rank))
        return fail_usage("--size-per-rank replaces --size and --shape; give one of them");
    if (capped_product(workload->rank_bytes, team_size()) > MAX_SIZE)
        return fail_usage("--size-per-rank: the total is over the limit of 1 EiB");
    workload->size_bytes += workload->rank_bytes * team_size();
    workload->classic &= team_size() == 1;
    return 0;
}

int workload_settle(struct workload *workload)
{
    if (settle_ranks(workload))
        return -1;
    if (!workload->spec.layout.shape.rank && workload->spec.layout.chunk.rank == 1)
        workload->classic = false;
    if (settle_shape(workload))
        return -1;
    if (workload->classic)
        return 0;
    struct layout layout = workload->spec.layout;
    if (!workload->requests.count)
        workload->requests = (struct sweep){1, {{(double)fitting_request(&layout, MIB), false}}};
    if (!workload->depths.count)
        workload->depths = (struct sweep){1, {{32, false}}};
    if (!workload->operations)
        workload->operations = READS | WRITES;
    if (!workload->engines)
        workload->engines = engines_default();
    if (!workload->runs)
        workload->runs = 5;
    for (size_t i = 0; i < workload->requests.count; i++) {
        uint64_t bytes = (uint64_t)workload->requests.values[i].number,
                 fitting = fitting_request(&layout, bytes);
        if (bytes > workload->size_bytes)
            return fail_usage("--request: %s is more than the file's %s",
                              label_bytes((double)bytes).text,
                              label_bytes((double)workload->size_bytes).text);
        if (fitting != bytes)
            return fail_usage(
                "--request: %zu bytes do not cut %s of %s into whole rows and elements; %zu would",
                bytes, label_shape(&layout.shape, "x").text,
                datatype_name(&workload->spec.type).text, fitting);
    }
    for (size_t i = 0; i < workload->depths.count; i++)
        if (workload->depths.values[i].number > MAX_DEPTH)
            return fail_usage("--depth: at most %d; for example 32", MAX_DEPTH);
    return 0;
}

void workload_describe(const struct workload *workload, json_t *parameters)
{
    put_text(parameters, KEY_test, workload->classic ? "classic" : "workload");
    put_count(parameters, KEY_size_bytes, workload->size_bytes);
    put_dataset(parameters, &workload->spec);
    put_text(
        parameters, KEY_driver,
        workload_is_parallel(workload)
            ? "mpio"
            : driver_names[workload->direct && workload->driver == DRIVER_SEC2 ? DRIVER_DIRECT
                                                                               : workload->driver]);
    put_real(parameters, KEY_time_s, workload->time_s > 0 ? workload->time_s : NAN);
    put_count(parameters, KEY_runs, workload->runs);
    put_count(parameters, KEY_seed, workload->seed);
    if (workload->classic)
        return;
    put_text(parameters, KEY_engine, chosen_names(workload->engines, engine_names));
    put_text(parameters, KEY_op,
             workload->operations == READS    ? "read"
             : workload->operations == WRITES ? "write"
                                              : "read,write");
    put_text(parameters, KEY_order, workload->random ? "random" : "seq");
    put_sweep(parameters, KEY_request_bytes, &workload->requests);
    put_sweep(parameters, KEY_depth, &workload->depths);
    put_flag(parameters, KEY_direct, workload->direct);
    put_flag(parameters, KEY_cold, workload->cold);
    put_flag(parameters, KEY_sync, workload->sync);
    put_flag(parameters, KEY_verify, workload->verify);
    put_count(parameters, KEY_alignment_bytes,
              workload->alignment_bytes ? workload->alignment_bytes : UINT64_MAX);
    if (team_size() == 1 && !workload_is_parallel(workload))
        return;
    put_flag(parameters, KEY_file_per_rank, workload->file_per_rank);
    put_text(parameters, KEY_decomposition, workload->interleaved ? "interleaved" : "blocked");
    put_flag(parameters, KEY_collective, workload->collective);
    put_flag(parameters, KEY_collective_metadata, workload->collective_metadata);
    put_count(parameters, KEY_shift, workload->shift % team_size());
    for (size_t i = 0; i < workload->hint_count; i++)
        add_text(put_array(parameters, KEY_hints), workload->hints[i]);
}

hid_t workload_file_access(const struct workload *workload, bool direct)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    int result = access < 0 ? -1
                 : workload_is_parallel(workload)
                     ? h5_use_mpi(access, workload->hints, workload->hint_count,
                                  workload->collective_metadata)
                 : direct ? h5_use_direct(access)
                 : workload->driver == DRIVER_CORE
                     ? H5Pset_fapl_core(access, workload->size_bytes + MIB, true)
                 : workload->driver == DRIVER_STDIO ? H5Pset_fapl_stdio(access)
                                                    : H5Pset_fapl_sec2(access);
    if (result >= 0 && workload->alignment_bytes)
        result = H5Pset_alignment(access, min_u64(workload->alignment_bytes, 64 * KIB),
                                  workload->alignment_bytes);
    if (result >= 0)
        return access;
    h5_record("cannot use the %s driver", driver_names[workload->driver]);
    (void)h5_close(&access);
    return -1;
}
