/* Closing identifiers that pile up. Each takes memory, and some of HDF5's calls go through them
 * all, so that a line takes longer the later it runs. */
#include "advice/cures/cures.h"
#include "base/paths.h"

#include <ctype.h>
#include <math.h>

#define MOST_LINES 6

static const struct {
    const char *closer;
    double bytes; /* that one takes in HDF5, roughly */
} classes[ID_CLASSES] = {
    [IDS_FILES] = {"F", 500e3}, [IDS_GROUPS] = {"G", 600},    [IDS_TYPES] = {"T", 400},
    [IDS_SPACES] = {"S", 1200}, [IDS_DATASETS] = {"D", 8000}, [IDS_ATTRIBUTES] = {"A", 1500},
    [IDS_LISTS] = {"P", 500},
};

static struct call_site site_of(const struct evidence *run, const struct open_ids *ids)
{
    return bucket_site(run, &(struct bucket){.site = ids->site});
}

/* netCDF and the larger wrappers keep all of an open file's objects open. */
static bool are_programs_own(const struct evidence *run, const struct open_ids *ids)
{
    enum interface interface = site_of(run, ids).interface;

    return ids->count >= USUAL_OBJECTS && ids->site != NO_INDEX &&
           (interface == INTERFACE_C || interface == INTERFACE_FORTRAN ||
            interface == INTERFACE_H5PY || ids->kind == IDS_FILES);
}

#define EACH_LEAK(name, run)                                                                       \
    for (size_t at = 0; at < (run)->open_ids_count; at++)                                          \
        for (const struct open_ids *(name) = &(run)->open_ids[at];                                 \
             (name) && are_programs_own(run, name); (name) = NULL)

/* Python closes what is no longer referred to, so there they may be kept on purpose. */
static void propose(const struct subject *subject, struct proposal *proposal)
{
    const struct evidence *run = subject->run;
    uint64_t count = 0;
    if (subject != run->subjects)
        return;

    EACH_LEAK(ids, run)
    {
        count += ids->count;
        if (!interface_is_python(site_of(run, ids).interface))
            proposal->wasted_bytes += (double)ids->count * classes[ids->kind].bytes;
    }
    if (count == 0)
        return;

    proposal->beside_bytes = (double)run->resident_bytes;
    proposal->wasted_bytes = fmin(proposal->wasted_bytes, proposal->beside_bytes);
    EACH_BUCKET (bucket, run, ON_ALL & ~ON_TRANSFERS & ~ON(SEARCH))
        if (bucket_growth(run, bucket) > 1)
            claim_share(proposal, bucket, IN_CALLING, 1 / bucket_growth(run, bucket));
}

/* C gives the identifier, and Fortran has it before the error. */
static const char *name_of(const struct evidence *run, const struct open_ids *ids,
                           const struct program *program)
{
    struct application call;
    const char *function = run->functions[ids->function];
    const char *callees = text_format("%.*s*", (int)strcspn(function + 2, "12") + 2, function);
    if (interface_is_python(program->site.interface))
        callees = "File";

    /* gfortran may put a call at another line of its block. */
    if (!call_at(program, &program->site, callees, &call) && !call_in_file(program, callees, &call))
        return NULL;
    if (program->site.interface != INTERFACE_FORTRAN)
        return call_result_name(&call);

    size_t count = 0;
    while (call_argument(&call, count, NULL))
        count++;
    return count > 1 ? call.arguments[count - 2] : NULL;
}

/* Python's call can get a name where it stands. */
static const char *close_unnamed_file(const struct program *program, const char *when)
{
    struct application call;
    if (!call_at(program, &program->site, "File", &call))
        return NULL;

    const char *name = name_unused_in(call.statement.file, "opened");
    const char *named = statement_with_text(
        &call, text_format("(%s := %.*s)", name, (int)(call.close + 1 - call.start), call.start));
    return text_join(in_place_of_statement(named, INTERFACE_H5PY, &call.statement), "\n",
                     with_comment(text_format("%s.close()", name), INTERFACE_H5PY, when));
}

static const char *fix_closing(const struct evidence *run, const struct open_ids *ids)
{
    struct program program = {.site = site_of(run, ids), .sources = &run->sources};
    const char *name = name_of(run, ids, &program), *closer = classes[ids->kind].closer;
    const char *what = text_format("what %s gives", path_name(program.site.place));
    const char *after_use = text_format("after the last use of %s", what);
    const char *when = name ? after_use : text_format("with %s as id, after its last use", what);
    const char *in_python =
        name ? with_comment(text_format("%s.close()", name), INTERFACE_H5PY, when)
             : close_unnamed_file(&program, after_use);
    name = name ? name : "id";

    struct wordings wordings = {
        .fix = FIX_close_ids,
        .own[INTERFACE_C] =
            with_comment(text_format("H5%sclose(%s);", closer, name), INTERFACE_C, when),
        .own[INTERFACE_FORTRAN] =
            with_comment(text_format("call h5%cclose_f(%s, error)", tolower(*closer), name),
                         INTERFACE_FORTRAN, when),
        .otherwise = text_format("Close %s, or keep no reference to it, after its last use.", what),
    };
    if (ids->kind == IDS_FILES)
        wordings.own[INTERFACE_H5PY] = in_python;
    return fix_worded(&wordings, &(struct dataset){0}, &program);
}

/* To two digits, since it may come from a sample. */
static double rounded(uint64_t count)
{
    double unit = pow(10, floor(log10((double)count)) - 1);

    return round((double)count / unit) * unit;
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct evidence *run = choice->subject.run;
    const char *slowed = choice->subject.program.site.place, *list = "";
    const struct open_ids *most = NULL;
    size_t lines = 0;

    EACH_LEAK(ids, run)
    {
        most = !most || ids->count > most->count ? ids : most;
        if (lines++ >= MOST_LINES)
            continue;

        list = text_join(list, ", ",
                         text_format("%s %s from %s (%s)", label_count(rounded(ids->count)).text,
                                     id_class_name(ids->kind), run->functions[ids->function],
                                     path_name(site_of(run, ids).place)));
        finding->fix = text_join(finding->fix, "\n", fix_closing(run, ids));
    }

    finding->message = text_format("Identifiers pile up, and are not closed: about %s.", list);
    if (choice->saving_s > 0 && slowed)
        finding->message =
            text_format("%s Some calls go through them all, so %s takes longer each time.",
                        finding->message, path_name(slowed));
    if (choice->proposals[0]->wasted_bytes > 0)
        finding->message = text_format("%s They take roughly %s of memory.", finding->message,
                                       label_bytes(choice->proposals[0]->wasted_bytes).text);

    finding->action = "Closing those identifiers";
    if (most)
        choice->subject.program.site = site_of(run, most);
}

const struct cure cure_close_ids = {
    .code = "leaked-ids",
    .subjects = SUBJECT_REST,
    .joining = JOIN_RUN,
    .propose = propose,
    .word = word,
};
