/* What to paste, a line for each language. The text is in the current arena. */
#ifndef ADVICE_FIX_H
#define ADVICE_FIX_H

#include "advice/plan.h"
#include "advice/wording.h"

/* What a fix has to know of the program that it is for. */
struct program {
    struct call_site site;    /* where it uses the dataset most; all 0 if that is not known */
    const char *virtual_file; /* that it opens to reach the dataset, a source there; or NULL */

    bool has_several_files; /* alike ones, which one line of it opens */
    bool writes;
    bool reads;         /* as far as is known */
    bool creates;       /* it makes the dataset itself, so there is no file to rewrite */
    bool profiled;      /* h5prof has run it, and can run it again */
    bool parallel;      /* it uses MPI-IO */
    bool moves_chunks;  /* as they are stored, and so it depends on their shape */
    bool updates_index; /* the dataset is a table, whose index is flushed with each append */
    bool reopens_file;  /* between its writes */

    struct cache cache;         /* that it gives the dataset; all 0 if that is not known */
    struct cache largest_cache; /* that covers those of all its datasets */
};

/* Whether a path can open its file: a profiled program may have used a file object or a URL. */
static inline bool has_local_file(const struct dataset *dataset)
{
    return dataset->file && (!dataset->path || *dataset->path);
}

/* Whether its readers go by netCDF's conventions. h5netcdf is what opens it for each call. */
static inline bool is_netcdf_variable(const struct dataset *dataset, const struct program *program)
{
    const struct call_site *site = &program->site;

    return dataset->framework == FRAMEWORK_NETCDF || interface_is_netcdf(site->lowest) ||
           site->interface == INTERFACE_XARRAY || site->opens_for_each_call;
}

bool has_lossy_filter(const struct dataset *dataset);

/* The lines of a fix that are for this program. */
static inline const char *fix_worded(const struct wordings *wordings, const struct dataset *dataset,
                                     const struct program *program)
{
    return wording_for(wordings, &program->site, dataset);
}

/* Why the dataset's chunks must stay as they are, as a sentence; or NULL. */
const char *why_chunks_must_stay(const struct dataset *dataset, const struct program *program);

/* Whether h5rewrite is to carry out a part of the plan. Its command comes from rewrites.h. */
bool fix_rewrites(const struct plan *plan, const struct dataset *dataset,
                  const struct program *program);

/* The lines for all the rest of it. */
const char *fix_for_plan(const struct plan *plan, const struct dataset *dataset,
                         const struct program *program);

#endif
