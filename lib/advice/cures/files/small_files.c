/* Loading a series of small files at once, where xarray gives each of their variables to dask. */
#include "advice/cures/cures.h"

/* Of the time of xarray, dask and HDF5 for each file. Measured on 150 files of seven variables. */
#define LOADED_SHARE 0.3
#define LEAST_FILES 20

static bool is_lazy(const struct subject *files)
{
    EACH_BUCKET (bucket, files, ON(READ))
        if (bucket_site(files->run, bucket).under_dask)
            return true;
    return false;
}

/* All that is stored is then decoded, and it may be some times larger in memory. */
static void propose(const struct subject *subject, struct proposal *proposal)
{
    double bytes = MACHINE_SPREAD * (double)subject->file.bytes;
    if (subject->program.file_opener.interface != INTERFACE_XARRAY || !is_lazy(subject) ||
        subject->file.usage.written || subject_members(subject) < LEAST_FILES || bytes == 0 ||
        bytes > MOST_HELD_BYTES)
        return;

    double decoding_s = (double)subject->file.bytes * usual_costs.unfiltered_byte;
    double wrapping_s = (double)max_u64(1, uses_of_objects(subject)) * usual_costs.wrapper_call;
    claim_shares(proposal, subject, ON_ALL, IN_CALLING, LOADED_SHARE + decoding_s / wrapping_s);
}

/* NULL if open_mfdataset is told more than how to use dask. As one of its blocks, a variable still
 * gives a copy of its values each time. */
static const char *fix_in_source(const struct dataset *dataset, const struct program *program)
{
    struct application call;
    if (!call_at(program, &program->file_opener, "open_mfdataset", &call) ||
        !call_argument(&call, 0, NULL))
        return NULL;

    for (size_t i = 1; i < call.count; i++) {
        const char *argument = call.arguments[i];
        const char *keyword =
            text_format(" %.*s ", (int)argument_keyword_length(argument), argument);
        if (!strstr(" chunks parallel ", keyword) && !strstr(argument, "by_coords"))
            return NULL;
    }

    const char *imports;
    const char *xarray =
        part_with_own_names("xarray", INTERFACE_XARRAY, dataset, program, &imports);
    const char *name = name_unused_in(call.statement.file, "load_files");
    const char *glob = name_unused_in(call.statement.file, "patterns");
    const char *loader =
        text_format("import glob as %s; %s = lambda paths: "
                    "%s.combine_by_coords([%s.load_dataset(path) for path in (sorted("
                    "%s.glob(paths)) if isinstance(paths, str) else paths)], "
                    "combine_attrs=\"override\").chunk().copy(deep=True)",
                    glob, name, xarray, xarray, glob);
    const char *edited = statement_with_text(&call, text_format("%s(%s)", name, call.arguments[0]));

    return text_format(
        "%s\n%s",
        text_join(imports, "\n",
                  with_comment(loader, INTERFACE_XARRAY, "at the top of the program")),
        in_place_of_statement(edited, INTERFACE_XARRAY, &call.statement));
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct wordings wordings = {
        .fix = FIX_load_files,
        .place = AT_FILE_OPENER,
        .own[INTERFACE_XARRAY] = fix_in_source(&subject->dataset, &subject->program),
        .otherwise = "Read each with xarray.load_dataset, and combine those in the same way.",
    };

    finding->message = text_format(
        "dask gets tasks for each variable of %s files, which store only %s in all, and xarray "
        "takes %s with them. Loaded at once, they all stay in memory, and each variable is one "
        "block.",
        label_count((double)subject_members(subject)).text,
        label_bytes((double)subject->file.bytes).text,
        label_seconds(choice->claimed_s[COST_WRAPPER]).text);
    finding->action = "Loading those files at once";
    finding->fix = fix_worded(&wordings, &subject->dataset, &subject->program);
}

const struct cure cure_load_small_files = {
    .code = "small-calls",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
