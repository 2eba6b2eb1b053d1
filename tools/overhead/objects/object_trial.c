#include "overhead/objects/objects.h"

#include "app/progress.h"
#include "app/scratch.h"
#include "base/text.h"
#include "gauge/gauge.h"
#include "hdf5/counting.h"
#include "hdf5/objects.h"

#include <sys/stat.h>

/* A trial is repeated so often, while all its runs have taken less than so long. */
#define MOST_RUNS 5
#define REPEATING_S 0.3

#define PATH_BYTES 48

const char *const object_kind_names[OBJECT_KINDS] = {
    "group", "compact dataset", "contiguous dataset", "chunked dataset", "attribute"};
const char *const object_format_names[OBJECT_FORMATS] = {"old", "new"};
const char *const nesting_names[NESTINGS] = {"flat", "nested"};
const char *const object_step_names[OBJECT_STEPS] = {"create", "open", "list"};

struct runner {
    struct object_trial *trial;
    uint64_t seed;
    const char *path;
    unsigned depth; /* of the groups above an object */

    struct io_counts counts;
    hid_t access, file, space, creation, link_creation;
    double values[DATASET_ELEMENTS];
};

/* Its group's path, and then its own name. */
struct object_path {
    char group[PATH_BYTES];
    char name[PATH_BYTES];
};

const char *object_case_title(const struct object_case *what)
{
    return text_format("%s, %s format, %s", object_kind_names[what->kind],
                       object_format_names[what->format], nesting_names[what->nesting]);
}

static unsigned depth_for(const struct object_trial *trial)
{
    unsigned depth = trial->what.nesting == NESTED;

    for (uint64_t room = (uint64_t)OBJECTS_PER_GROUP * OBJECTS_PER_GROUP;
         depth > 0 && room < trial->objects; room *= OBJECTS_PER_GROUP)
        depth++;
    return depth;
}

static struct object_path path_of(const struct runner *runner, uint64_t number)
{
    struct object_path path = {.group = "/"};
    uint64_t group = number / OBJECTS_PER_GROUP;

    if (runner->depth == 1)
        snprintf(path.group, sizeof path.group, "/g%02zu", group);
    else if (runner->depth > 1)
        snprintf(path.group, sizeof path.group, "/g%02zu/g%02zu", group / OBJECTS_PER_GROUP,
                 group % OBJECTS_PER_GROUP);

    snprintf(path.name, sizeof path.name, "item%06zu", number);
    return path;
}

_Static_assert(MAX_OBJECTS <= OBJECTS_PER_GROUP * OBJECTS_PER_GROUP * OBJECTS_PER_GROUP,
               "two levels of groups hold them all");

static bool starts_group(const struct runner *runner, uint64_t number)
{
    return number == 0 || (runner->depth > 0 && number % OBJECTS_PER_GROUP == 0);
}

static int create_object(struct runner *runner, hid_t group, const char *name)
{
    enum object_kind kind = runner->trial->what.kind;
    H5_AUTO hid_t id = H5I_INVALID_HID;
    herr_t written = 0;

    if (kind == OBJECT_GROUP) {
        id = H5Gcreate2(group, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    } else if (kind == OBJECT_ATTRIBUTE) {
        id = H5Acreate2(group, name, H5T_IEEE_F64LE, runner->space, H5P_DEFAULT, H5P_DEFAULT);
        written = id < 0 ? -1 : H5Awrite(id, H5T_NATIVE_DOUBLE, runner->values);
    } else {
        id = H5Dcreate2(group, name, H5T_IEEE_F64LE, runner->space, H5P_DEFAULT, runner->creation,
                        H5P_DEFAULT);
        written =
            id < 0 ? -1
                   : H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, runner->values);
    }

    if (id < 0 || written < 0)
        return h5_fail("cannot create '%s'", name);
    return h5_close(&id);
}

static int enter_group(struct runner *runner, const char *path, hid_t *group)
{
    if (h5_close(group))
        return -1;

    *group = runner->depth == 0
                 ? H5Gopen2(runner->file, path, H5P_DEFAULT)
                 : H5Gcreate2(runner->file, path, runner->link_creation, H5P_DEFAULT, H5P_DEFAULT);
    return *group < 0 ? h5_fail("cannot create '%s'", path) : 0;
}

static int create_all(struct runner *runner)
{
    struct object_trial *trial = runner->trial;
    H5_AUTO hid_t group = H5I_INVALID_HID;
    uint64_t begun_ns = gauge_tic(), checked_ns = begun_ns;

    for (trial->created = 0; trial->created < trial->objects; trial->created++) {
        uint64_t number = trial->created;

        if (number > 0 && number % OBJECTS_BETWEEN_CHECKS == 0) {
            double each_s = (double)gauge_toc(checked_ns) / NS_PER_S / OBJECTS_BETWEEN_CHECKS;
            double all_s = (double)gauge_toc(begun_ns) / NS_PER_S;

            /* The mean tells a steady slowdown from one stall. */
            if (all_s > LEAST_STOPPED_S && each_s > MOST_SECONDS_EACH &&
                all_s / (double)number > MOST_SECONDS_EACH / 4)
                break;
            progress_show((double)number / (double)trial->objects);
            checked_ns = gauge_tic();
        }

        struct object_path path = path_of(runner, number);
        if (starts_group(runner, number) && enter_group(runner, path.group, &group))
            return -1;
        if (create_object(runner, group, path.name))
            return -1;
    }
    return h5_close(&group);
}

/* By its path, and with a read of its value. */
static int open_object(struct runner *runner, const struct object_path *path)
{
    enum object_kind kind = runner->trial->what.kind;
    H5_AUTO hid_t id = H5I_INVALID_HID;
    herr_t read = 0;

    char whole[sizeof *path];
    snprintf(whole, sizeof whole, "%s/%s", path->group, path->name);

    if (kind == OBJECT_GROUP) {
        id = H5Gopen2(runner->file, whole, H5P_DEFAULT);
    } else if (kind == OBJECT_ATTRIBUTE) {
        id = H5Aopen_by_name(runner->file, path->group, path->name, H5P_DEFAULT, H5P_DEFAULT);
        read = id < 0 ? -1 : H5Aread(id, H5T_NATIVE_DOUBLE, runner->values);
    } else {
        id = H5Dopen2(runner->file, whole, H5P_DEFAULT);
        read = id < 0
                   ? -1
                   : H5Dread(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, runner->values);
    }

    if (id < 0 || read < 0)
        return h5_fail("cannot open '%s'", whole);
    return h5_close(&id);
}

static int open_all(struct runner *runner)
{
    uint64_t objects = runner->trial->objects;

    for (uint64_t i = 0; i < objects; i++) {
        struct object_path path = path_of(runner, shuffled(i, objects, runner->seed));
        if (open_object(runner, &path))
            return -1;
    }
    return 0;
}

static herr_t count_attribute(hid_t group, const char *name, const H5A_info_t *info, void *count)
{
    (void)group, (void)name, (void)info;

    ++*(uint64_t *)count;
    return 0;
}

static int list_all(struct runner *runner)
{
    const struct object_trial *trial = runner->trial;
    if (trial->what.kind != OBJECT_ATTRIBUTE)
        return h5_visit_headers(runner->file);

    uint64_t listed = 0;
    for (uint64_t number = 0; number < trial->objects; number += OBJECTS_PER_GROUP) {
        if (!starts_group(runner, number))
            continue;

        struct object_path path = path_of(runner, number);
        if (H5Aiterate_by_name(runner->file, path.group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                               count_attribute, &listed, H5P_DEFAULT) < 0)
            return h5_fail("cannot list the attributes of '%s'", path.group);
    }
    return listed == trial->objects
               ? 0
               : fail("HDF5 listed %zu attributes of %zu", listed, trial->objects);
}

static int run_step(struct runner *runner, enum object_step step)
{
    static int (*const work[OBJECT_STEPS])(struct runner *) = {create_all, open_all, list_all};

    runner->counts = (struct io_counts){0};
    uint64_t begun_ns = gauge_tic();

    runner->file = step == STEP_CREATE
                       ? H5Fcreate(runner->path, H5F_ACC_TRUNC, H5P_DEFAULT, runner->access)
                       : H5Fopen(runner->path, H5F_ACC_RDONLY, runner->access);
    if (runner->file < 0)
        return h5_fail("cannot open '%s'", runner->path);

    int result = work[step](runner);
    if (h5_close(&runner->file) || result)
        return -1;

    const struct io_totals *raw = &runner->counts.raw, *metadata = &runner->counts.metadata;
    struct step_cost cost = {
        .seconds = (double)gauge_toc(begun_ns) / NS_PER_S,
        .bytes =
            raw->read_bytes + raw->written_bytes + metadata->read_bytes + metadata->written_bytes,
        .requests =
            raw->read_calls + raw->write_calls + metadata->read_calls + metadata->write_calls,
    };

    struct step_cost *best = &runner->trial->steps[step];
    if (best->seconds == 0 || cost.seconds < best->seconds)
        *best = cost;
    return 0;
}

static int run_steps(struct runner *runner)
{
    struct object_trial *trial = runner->trial;
    if (run_step(runner, STEP_CREATE))
        return -1;
    if (trial->created < trial->objects)
        return 0;

    struct stat status;
    if (stat(runner->path, &status))
        return fail_errno("cannot size '%s'", runner->path);
    trial->file_bytes = (uint64_t)status.st_size;

    if (run_step(runner, STEP_OPEN))
        return -1;
    return run_step(runner, STEP_LIST);
}

/* Each run has a new file, since cutting an old one short takes time too. */
static int run_repeatedly(struct runner *runner, const char *dir)
{
    uint64_t begun_ns = gauge_tic();

    for (int run = 0; run < MOST_RUNS; run++) {
        runner->path = scratch_file(dir);
        if (!runner->path)
            return -1;

        int result = run_steps(runner);
        if (scratch_remove(runner->path) || result)
            return -1;
        if ((double)gauge_toc(begun_ns) / NS_PER_S > REPEATING_S)
            break;
    }
    return 0;
}

static int set_layout(hid_t creation, enum object_kind kind)
{
    if (kind == OBJECT_CHUNKED)
        return H5Pset_chunk(creation, 1, (hsize_t[]){DATASET_ELEMENTS});
    return H5Pset_layout(creation, kind == OBJECT_COMPACT ? H5D_COMPACT : H5D_CONTIGUOUS);
}

/* A chunked dataset can grow, which is why most small ones are chunked. */
static hid_t space_for(enum object_kind kind)
{
    if (kind == OBJECT_ATTRIBUTE)
        return H5Screate(H5S_SCALAR);
    return H5Screate_simple(1, (hsize_t[]){DATASET_ELEMENTS},
                            (hsize_t[]){kind == OBJECT_CHUNKED ? H5S_UNLIMITED : DATASET_ELEMENTS});
}

static int prepare(struct runner *runner)
{
    const struct object_case *what = &runner->trial->what;
    H5F_libver_t oldest = what->format == FORMAT_OLD ? H5F_LIBVER_EARLIEST : H5F_LIBVER_V110;

    runner->access = counting_access(&runner->counts);
    if (runner->access < 0)
        return -1;

    runner->space = space_for(what->kind);
    runner->creation = H5Pcreate(H5P_DATASET_CREATE);
    runner->link_creation = H5Pcreate(H5P_LINK_CREATE);
    if (runner->space < 0 || runner->creation < 0 || runner->link_creation < 0 ||
        set_layout(runner->creation, what->kind) < 0 ||
        H5Pset_create_intermediate_group(runner->link_creation, true) < 0 ||
        H5Pset_libver_bounds(runner->access, oldest, H5F_LIBVER_V110) < 0)
        return h5_fail("cannot describe the objects");
    return 0;
}

int object_trial_run(struct object_trial *trial, const char *dir, uint64_t seed)
{
    struct runner runner = {.trial = trial, .seed = seed, .depth = depth_for(trial)};

    int result = prepare(&runner);
    if (result == 0)
        result = run_repeatedly(&runner, dir);

    result |= H5_CLOSE(&runner.access, &runner.space, &runner.creation, &runner.link_creation);
    return result;
}
