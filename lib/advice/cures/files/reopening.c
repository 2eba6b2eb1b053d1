/* Keeping a file open. */
#include "advice/cures/cures.h"

#include <math.h>

#define OPENS_PER_TURN_OF_WRITER 4 /* at most, where processes write in turn */

static bool has_workers(const struct subject *subject)
{
    return subject->file.usage.processes > subject_members(subject);
}

/* Whether the opens do a job: to see what others have written, to let them write in turn, to
 * empty the file, or to serve one of dask's tasks. */
static bool opens_are_needed(const struct subject *subject, uint64_t opens)
{
    const struct file_usage *usage = &subject->file.usage;
    uint64_t writing_opens = subject->data.usage.writing_opens;

    if (usage->changed_by_others || subject->program.file_opener.under_dask)
        return true;
    if (!usage->written)
        return false;
    return subject->run->recreates_files ||
           (has_workers(subject) && OPENS_PER_TURN_OF_WRITER * writing_opens >= opens);
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct file_usage *usage = &subject->file.usage;
    struct bucket opening = subject_sum(subject, ON(FILE));
    uint64_t needless = files_reopenings(subject);
    if (needless < LEAST_REPEATS * usage->processes || opens_are_needed(subject, opening.count))
        return;

    double kept = 1 - (double)needless / (double)opening.count;
    claim_metadata(proposal, subject, ON(FILE), kept);

    /* netCDF goes through all the file's objects at each open. PyTables loads those that are used,
     * and would keep them. */
    const struct usage *datasets = &subject->data.usage;
    enum interface lowest = bucket_site(subject->run, &opening).lowest;
    if (lowest == INTERFACE_PYTABLES && datasets->opens > 0)
        kept = fmax(kept, (double)datasets->processes / (double)datasets->opens);

    unsigned operations = ON(FILE);
    if (interface_is_netcdf(lowest) ||
        (lowest == INTERFACE_PYTABLES && LEAST_REPEATS * kept <= 1)) {
        operations |= ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE) | ON(SEARCH);
        claim_metadata(proposal, subject, operations & ~ON(FILE), kept);
    }

    claim_for_later(proposal, subject, ON_ALL);

    /* The other calls fetch again what each close has dropped. */
    EACH_BUCKET (bucket, subject, ON_ALL & ~operations) {
        const struct file_io *io = &bucket->io;
        double metadata_bytes = (double)(io->metadata_read_bytes + io->metadata_written_bytes);
        if (bucket->reread_bytes > 0 && file_io_calls(io) == 0)
            claim_share(proposal, bucket, IN(IO),
                        1 - (double)bucket->reread_bytes / metadata_bytes);
    }
}

static const char *fix_stay_open(const struct subject *subject)
{
    const char *how = "once, before the loop, with the arguments that it had";
    bool writes = subject->file.usage.written;

    struct wordings wordings = {
        .fix = FIX_keep_file,
        .in[INTERFACE_C] = text_format("hid_t file = H5Fopen(path, flags, fapl); /* C: %s */", how),
        .in[INTERFACE_FORTRAN] =
            text_format("call h5fopen_f(path, flags, file, error) ! Fortran: %s", how),
        .in[INTERFACE_NETCDF_C] = text_format("nc_open(path, mode, &ncid); /* netCDF: %s */", how),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_open(path, mode, ncid) ! netCDF-Fortran: %s", how),
        .in[INTERFACE_H5PY] = text_format("f = h5py.File(path, mode)  # h5py: %s", how),
        .in[INTERFACE_H5NETCDF] = text_format("f = h5netcdf.File(path, mode)  # h5netcdf: %s", how),
        .in[INTERFACE_NETCDF_PYTHON] =
            text_format("f = netCDF4.Dataset(path, mode)  # netCDF4-python: %s", how),
        .in[INTERFACE_PYTABLES] =
            text_format("f = tables.open_file(path, mode)  # PyTables: %s", how),
        .in[INTERFACE_PANDAS] =
            writes
                ? "store = pandas.HDFStore(path, \"a\")  # pandas: once, before the loop, with "
                  "the first call's mode, complib and complevel; close it after\n"
                  "store.put(key, frame)  # pandas: in place of to_hdf, with its format, "
                  "data_columns and other arguments; store.append if it appends"
                : "store = pandas.HDFStore(path, \"r\")  # pandas: once, before the loop; close "
                  "it after\n"
                  "frame = pandas.read_hdf(store, key)  # pandas: with its other arguments, such "
                  "as where and columns",
        .otherwise = "Gather the parts in memory, and call to_netcdf once, with the encoding that "
                     "each had. Give xarray.concat or xarray.merge join=\"exact\".",
    };
    if (!writes)
        wordings.in[INTERFACE_XARRAY] =
            text_format("f = xarray.open_dataset(path)  # xarray: %s", how);

    enum interface interface = subject->program.site.interface;
    if (interface == INTERFACE_PANDAS && !has_workers(subject))
        wordings.own[interface] =
            fix_own_store(&(struct plan){0}, &subject->dataset, &subject->program);
    if (interface_is_python(interface) && !writes && !wordings.own[interface])
        wordings.own[interface] = fix_own_with(&subject->program);

    /* A loader's workers are called for each item, and so have no loop to go before. */
    if (!writes && has_workers(subject))
        wordings.in[INTERFACE_H5PY] = text_format(
            "import functools, os; open_once = functools.lru_cache(%d)(lambda path, pid: "
            "h5py.File(path, \"r\"))  # h5py: at the top of the module\n"
            "f = open_once(path, os.getpid())  # h5py: in place of each open, with no `with` or "
            "close",
            MOST_KEPT_OPEN);
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

static void word(struct choice *choice, struct finding *finding)
{
    struct subject *subject = &choice->subject;
    const struct file_usage *usage = &subject->file.usage;
    struct bucket opening = subject_sum(subject, ON(FILE));
    subject->program.site = bucket_site(subject->run, &opening);

    finding->message = text_format(
        "%s opened %s times, and each close forgets what HDF5 had read: %s of metadata is read "
        "again. %s.%s%s",
        subject->alike.members > 1 ? "They are" : "It is", label_count((double)opening.count).text,
        label_bytes((double)usage->reread_bytes).text, cost_phrase(choice),
        has_workers(subject) ? " Open it in each worker, after the fork." : "",
        usage->written ? " While it stays open, others cannot read it, and a crash can damage it "
                         "unless each step ends with a flush."
                       : "");
    finding->action = text_format("Keeping %s open", subject_name(subject));
    finding->fix = fix_stay_open(subject);
}

const struct cure cure_keep_file_open = {
    .code = "file-reopened",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
