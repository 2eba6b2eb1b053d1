/* The rules about how a file is reached. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <math.h>
#include <string.h>

#define LEAST_FILE_OPENS 10
#define OPENS_PER_TURN_OF_WRITER 4 /* at most, where processes write in turn */
#define SUPERBLOCK_BYTES 48        /* at least */

/* Requests are small if there are so many, and each waits this long for less than this. */
#define LEAST_SMALL_REQUESTS 20
#define LEAST_LATENCY_NS 100000
#define SMALL_REQUEST_BYTES (64 * KIB)

#define LEAST_LISTING_SAVED_S 0.1

#define SLOW_STORAGE_NS_PER_BYTE 10 /* 100 MB/s */
#define MOST_LOADED_BYTES GIB

static bool has_workers(const struct evidence *evidence)
{
    return evidence->files->usage.processes > max_u64(1, evidence->alike.members);
}

/* Whether the opens do a job: to see what others have written, to let them write in turn, or to
 * empty the file. */
static bool opens_are_needed(const struct evidence *evidence)
{
    const struct files_usage *files = evidence->files;
    uint64_t opens = files->usage.activity[FILE_OPENING].count;

    if (files->usage.changed_by_others)
        return true;
    if (!files->usage.written)
        return false;
    return evidence->run->recreates_files ||
           (has_workers(evidence) && OPENS_PER_TURN_OF_WRITER * files->writing_opens >= opens);
}

static const char *fix_stay_open(const struct evidence *evidence, const struct call_site *site)
{
    const char *how = "once, before the loop, with the arguments that it had";
    bool writes = evidence->files->usage.written;

    struct wordings wordings = {
        .in[INTERFACE_C] = text_format("hid_t file = H5Fopen(path, flags, fapl); /* C: %s */", how),
        .in[INTERFACE_FORTRAN] =
            text_format("call h5fopen_f(path, flags, file, error) ! Fortran: %s", how),
        .in[INTERFACE_NETCDF_C] = text_format("nc_open(path, mode, &ncid); /* netCDF: %s */", how),
        .in[INTERFACE_NETCDF_FORTRAN] =
            text_format("status = nf90_open(path, mode, ncid) ! netCDF-Fortran: %s", how),
        .in[INTERFACE_H5PY] = text_format("f = h5py.File(path, mode)  # h5py: %s", how),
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
            text_format("data = xarray.open_dataset(path)  # xarray: %s", how);

    /* A loader's workers are called for each item, and so have no loop to go before. */
    if (!writes && has_workers(evidence))
        wordings.in[INTERFACE_H5PY] = text_format(
            "import functools, os; open_once = functools.lru_cache(%d)(lambda path, pid: "
            "h5py.File(path, \"r\"))  # h5py: at the top of the module\n"
            "f = open_once(path, os.getpid())  # h5py: in place of each open, with no `with` or "
            "close",
            MOST_KEPT_OPEN);
    return wording_for(&wordings, site, evidence->dataset);
}

bool find_file_reopened(const struct evidence *evidence, struct finding *finding)
{
    const struct file_usage *usage = &evidence->files->usage;
    const struct activity *opening = &usage->activity[FILE_OPENING];
    const struct call_site *site = &evidence->files->sites[FILE_OPENING];
    if (opening->count < LEAST_FILE_OPENS || !usage_reopens_files(usage) ||
        opens_are_needed(evidence))
        return false;

    /* A file that is open already is not read again. */
    uint64_t needless = opening->count - usage->processes;
    if (usage->reread_bytes < SUPERBLOCK_BYTES * needless)
        return false;

    double opens_s = saving_in_hdf5(evidence, (double)opening->ns);

    /* netCDF goes through all the file's objects at each open. */
    if (interface_is_netcdf(site->lowest)) {
        uint64_t ns = usage->activity[FILE_OBJECTS].ns + usage->activity[FILE_ATTRIBUTES].ns;
        opens_s +=
            saving_in_hdf5(evidence, (double)ns) + wrapper_seconds_beside(evidence, site, ns);
    }
    finding->saving_s = wrapper_seconds_opening(evidence, site, needless) +
                        opens_s * (double)needless / (double)opening->count;

    finding->site = site->place;
    finding->message = text_format(
        "%s opened %s times, and each close forgets what HDF5 had read: %s of metadata is read "
        "again. That and the opens take %s in HDF5.%s%s",
        evidence->alike.members > 1 ? "They are" : "It is",
        label_count((double)opening->count).text, label_bytes((double)usage->reread_bytes).text,
        label_seconds(saving_in_hdf5(evidence, (double)opening->ns)).text,
        has_workers(evidence) ? " Open it in each worker, after the fork." : "",
        usage->written ? " While it stays open, others cannot read it, and a crash can damage it "
                         "unless each step ends with a flush."
                       : "");
    finding->fix = fix_stay_open(evidence, site);
    return is_worth_saving(evidence, finding->saving_s);
}

static bool is_url(const struct dataset *whole)
{
    return !has_local_file(whole) && *whole->file != '<' && strstr(whole->file, "://");
}

static const char *fix_load_whole(const struct evidence *evidence, const struct call_site *site)
{
    struct wordings wordings = {
        .in[INTERFACE_H5PY] = "import io; f = h5py.File(io.BytesIO(source.read()))  # h5py: source "
                              "is the file object, newly opened",
        .in[INTERFACE_XARRAY] =
            "import io; data = xarray.open_dataset(io.BytesIO(source.read()))  "
            "# xarray: with the arguments that it had; source is the file object, newly opened",
        .otherwise = "Copy the file to a local disk or into memory, and open the copy.",
    };
    if (is_url(evidence->dataset))
        wordings = (struct wordings){.otherwise = wordings.otherwise};
    if (!has_local_file(evidence->dataset))
        return wording_for(&wordings, site, evidence->dataset);

    wordings.in[INTERFACE_C] =
        "H5Pset_fapl_core(fapl, 1 << 20, 0); /* C: then give fapl to H5Fopen */";
    wordings.in[INTERFACE_H5PY] = "f = h5py.File(path, \"r\", driver=\"core\")  # h5py";
    wordings.in[INTERFACE_XARRAY] = NULL;
    return wording_for(&wordings, site, evidence->dataset);
}

struct request_cure {
    double ns; /* that the requests would then take; infinite if it cannot be applied */
    const char *phrase, *fix;
};

static double ns_per_byte(const struct evidence *evidence)
{
    return storage_is_given(evidence->storage) ? NS_PER_S / evidence->storage->bytes_per_s
                                               : SLOW_STORAGE_NS_PER_BYTE;
}

static struct request_cure load_whole(const struct evidence *evidence, double latency_ns)
{
    const struct files_usage *files = evidence->files;
    double opens = (double)files->usage.activity[FILE_OPENING].count;
    double bytes = (double)files->total_bytes * opens / (double)max_u64(1, evidence->alike.members);

    return (struct request_cure){
        .ns = files->usage.file_bytes > MOST_LOADED_BYTES
                  ? INFINITY
                  : opens * latency_ns + bytes * ns_per_byte(evidence),
        .phrase = text_format("One request fetches a whole file (%s) into memory.",
                              label_bytes((double)files->usage.file_bytes).text),
        .fix = fix_load_whole(evidence, &files->sites[FILE_REQUESTS]),
    };
}

static struct request_cure read_ahead(const struct evidence *evidence, double latency_ns)
{
    const struct files_usage *files = evidence->files;
    const struct call_site *site = &files->sites[FILE_REQUESTS];
    double refills = (double)files->usage.refills;
    if (has_local_file(evidence->dataset) || is_url(evidence->dataset) ||
        site->lowest != INTERFACE_H5PY)
        return (struct request_cure){.ns = INFINITY};

    return (struct request_cure){
        .ns = refills * (latency_ns + (double)READ_AHEAD_BYTES * ns_per_byte(evidence)),
        .phrase =
            text_format("Reading %s ahead makes them %s.",
                        label_bytes((double)READ_AHEAD_BYTES).text, label_count(refills).text),
        .fix = text_format("import io; source = io.BufferedReader(source, %zu)  # Python: around "
                           "the file object, before it is opened",
                           READ_AHEAD_BYTES),
    };
}

/* `work` is what makes the requests. */
static bool find_cured_by_pages(const struct evidence *evidence, const char *work,
                                struct finding *finding)
{
    const struct paging_gain *gain = evidence->paging;
    if (!gain || gain->paging.page_bytes == 0 || gain->present.requests < LEAST_SMALL_REQUESTS)
        return false;

    double present_s = request_count_seconds(evidence->storage, gain->present);
    double paged_s = request_count_seconds(evidence->storage, gain->paged);
    if (2 * paged_s > present_s)
        return false;

    const char *cure = "It has pages, and with a page buffer";
    const char *size = "";
    if (gain->paging.is_new) {
        cure = text_format("In pages of %s, and with a page buffer,",
                           label_bytes((double)gain->paging.page_bytes).text);
        size = text_format(" The copy takes about %s.",
                           label_bytes((double)gain->paging.file_bytes).text);
    }

    plan_pages(&finding->plan, &gain->paging);
    finding->saving_s = present_s - paged_s;
    finding->message = text_format(
        "%s %s requests of %s, which take %s on that storage: their number decides, not their "
        "bytes. %s they are about %s, and take %s.%s",
        work, label_count(gain->present.requests).text,
        label_bytes(gain->present.bytes / gain->present.requests).text,
        label_seconds(present_s).text, cure, label_count(gain->paged.requests).text,
        label_seconds(paged_s).text, size);
    return true;
}

bool find_small_requests(const struct evidence *evidence, struct finding *finding)
{
    /* Each cure keeps a copy of some of the file. */
    if (evidence->files && evidence->files->usage.changed_by_others)
        return false;

    if (!evidence->files)
        return find_cured_by_pages(evidence, "Opening and listing it makes", finding) &&
               finding->saving_s >= LEAST_LISTING_SAVED_S;

    if (find_cured_by_pages(evidence, "HDF5 makes", finding)) {
        finding->site = evidence->files->sites[FILE_REQUESTS].place;
        finding->saving_s = saving_in_hdf5(evidence, finding->saving_s * NS_PER_S);
        return is_worth_saving(evidence, finding->saving_s);
    }

    const struct file_usage *usage = &evidence->files->usage;
    const struct activity *requests = &usage->activity[FILE_REQUESTS];
    if (usage->written || requests->count < LEAST_SMALL_REQUESTS)
        return false;

    /* The cures are for a file that the program opens itself, and that is all that it reads. */
    if (usage->activity[FILE_OPENING].count == 0 || evidence->files->reaches_other_files)
        return false;

    double latency_ns = (double)requests->ns / (double)requests->count;
    double mean_bytes = (double)usage->request_bytes / (double)requests->count;
    if (latency_ns < LEAST_LATENCY_NS || mean_bytes >= (double)SMALL_REQUEST_BYTES)
        return false;

    struct request_cure whole = load_whole(evidence, latency_ns);
    struct request_cure ahead = read_ahead(evidence, latency_ns);
    const struct request_cure *cure = whole.ns <= 2 * ahead.ns ? &whole : &ahead;
    if (2 * cure->ns > (double)requests->ns)
        return false;

    finding->site = evidence->files->sites[FILE_REQUESTS].place;
    finding->saving_s = saving_in_hdf5(evidence, (double)requests->ns - cure->ns);
    finding->message =
        text_format("HDF5 makes %s requests of %s, and waits %s for each: their number decides, "
                    "not their bytes. %s",
                    label_count((double)requests->count).text, label_bytes(mean_bytes).text,
                    label_seconds(latency_ns / NS_PER_S).text, cure->phrase);
    finding->fix = cure->fix;
    return is_worth_saving(evidence, finding->saving_s);
}
