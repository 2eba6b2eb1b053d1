#include "advice/savings.h"

#include <math.h>

#define LEAST_SAVED_S 0.03 /* less is lost in the noise of starting a program */
#define BULK_NS_PER_BYTE 0.5
#define FILTER_START_BYTES 1000 /* gzip takes as long to start on a chunk as for so many */

/* A program's own work lies in the longest stretch between HDF5's calls, and so does the start and
 * the end of the wrapper. The other stretches are the wrapper's alone, up to a limit. */
struct wrapper {
    double most_between; /* those others, as a multiple of the time in HDF5 */
    double transfer_ns;  /* the least that the longest is allowed, for each read or write */
    double opening_ns;   /* for each open of a file */
    double beside;       /* with calls on attributes and groups, as a multiple of their time */
};

/* Fitted to loops of each kind, slow and mended, on a 3 GHz server. */
static const struct wrapper wrappers[INTERFACES] = {
    [INTERFACE_FORTRAN] = {.most_between = 0.1},
    [INTERFACE_NETCDF_C] = {.most_between = 0.3, .opening_ns = 80e3},
    [INTERFACE_NETCDF_FORTRAN] = {.most_between = 0.3, .opening_ns = 80e3},
    [INTERFACE_H5PY] = {.most_between = 5, .opening_ns = 100e3, .beside = 1.5},
    [INTERFACE_NETCDF_PYTHON] = {.most_between = 10,
                                 .transfer_ns = 70e3,
                                 .opening_ns = 250e3,
                                 .beside = 0.5},
    [INTERFACE_PYTABLES] = {.most_between = 10,
                            .transfer_ns = 3e3,
                            .opening_ns = 300e3,
                            .beside = 2},
    [INTERFACE_PANDAS] = {.most_between = 20,
                          .transfer_ns = 200e3,
                          .opening_ns = 1200e3,
                          .beside = 3},
    [INTERFACE_XARRAY] = {.most_between = 20,
                          .transfer_ns = 150e3,
                          .opening_ns = 700e3,
                          .beside = 2},
};

#define DASK_TASK_NS 400e3
#define LEAST_COMPUTING_FACTOR 4
#define MOST_PYTHON_ENDS_NS 100e3 /* the start and the end, where they go by the rest */

double saving_in_hdf5(const struct evidence *evidence, double ns)
{
    return evidence->run ? fmax(0, ns) / NS_PER_S * evidence->run->hdf5_scale : NAN;
}

static double saving_by_model(const struct evidence *evidence, const struct prediction *cured)
{
    const struct prediction *present = &evidence->diagnosis->cures.present;
    if (!evidence->modelled_usage)
        return fmax(0, present->seconds - cured->seconds);

    /* A cure shortens I/O and filters by one proportion, and may lengthen the rest. */
    const struct time_parts *time = &evidence->modelled_usage->time;
    double io_kept = cured->io_seconds / present->io_seconds;
    double rest_kept =
        (cured->seconds - cured->io_seconds) / (present->seconds - present->io_seconds);

    return saving_in_hdf5(evidence, (double)(time->io_ns + time->filters_ns) * (1 - io_kept) +
                                        (double)time->library_ns * fmax(0, 1 - rest_kept));
}

void credit_by_model(struct finding *finding, const struct evidence *evidence,
                     const struct prediction *cured)
{
    finding->saving_s = saving_by_model(evidence, cured);
    finding->alike.members = evidence->modelled_members;
}

static double seconds_outside(const struct evidence *evidence, double ns)
{
    return fmin(ns / NS_PER_S * evidence->run->program_scale, evidence->run->program_s);
}

double wrapper_seconds(const struct evidence *evidence, const struct call_site *site,
                       const struct usage *usage)
{
    const struct wrapper *wrapper = &wrappers[site->interface];
    const struct lead_in *lead_in = &usage->lead_in;
    double hdf5_ns = (double)(usage->time.metadata_ns + usage->time.library_ns +
                              lead_in->metadata_ns + lead_in->library_ns);
    double between_ns =
        fmin((double)(lead_in->program_ns - lead_in->longest_ns), wrapper->most_between * hdf5_ns);

    double transfers = (double)usage_transfers(usage);
    double ends_ns = transfers * (wrapper->transfer_ns + (site->under_dask ? DASK_TASK_NS : 0));
    if (interface_is_python(site->interface)) {
        double calls = transfers + (double)(usage->resizes + usage->opens);
        ends_ns = fmax(ends_ns, fmin((between_ns + hdf5_ns) / 2, calls * MOST_PYTHON_ENDS_NS));
    }

    /* The allowance is generous, since a bare loop caps it. One that computes does not. */
    if ((double)lead_in->longest_ns > LEAST_COMPUTING_FACTOR * ends_ns)
        ends_ns /= 2;
    return seconds_outside(evidence, between_ns + fmin(ends_ns, (double)lead_in->longest_ns));
}

double wrapper_seconds_opening(const struct evidence *evidence, const struct call_site *site,
                               uint64_t opens)
{
    return seconds_outside(evidence, (double)opens * wrappers[site->interface].opening_ns);
}

double wrapper_seconds_beside(const struct evidence *evidence, const struct call_site *site,
                              uint64_t hdf5_ns)
{
    return seconds_outside(evidence, (double)hdf5_ns * wrappers[site->interface].beside);
}

double seconds_of_calls(const struct evidence *evidence, const struct call_site *site,
                        const struct usage *usage)
{
    uint64_t hdf5_ns = time_parts_ns(&usage->time) + usage->lead_in.library_ns;

    return saving_in_hdf5(evidence, (double)hdf5_ns) + wrapper_seconds(evidence, site, usage);
}

double bulk_ns(uint64_t bytes)
{
    return BULK_NS_PER_BYTE * (double)bytes;
}

double bulk_filters_ns(const struct usage *usage)
{
    double bytes = (double)usage_requested_bytes(usage);
    double starts = (double)max_u64(1, file_io_calls(&usage->io));

    return (double)usage->time.filters_ns * bytes / (bytes + FILTER_START_BYTES * starts);
}

bool is_worth_saving(const struct evidence *evidence, double seconds)
{
    return seconds >= fmax(LEAST_SAVED_S, LEAST_SAVED_SHARE * evidence->run->elapsed_s);
}
