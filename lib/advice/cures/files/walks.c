/* Opening by name the few objects that a program uses, in place of a walk of all the file. */
#include "advice/cures/cures.h"
#include "base/paths.h"

#define LEAST_WALKED_PER_USED 10
#define MOST_NAMED 8

#define ON_METADATA (ON(FILE) | ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE) | ON(SEARCH) | ON(OTHER))

/* pynwb reads each object's small values as it walks. */
static bool is_read_by_program(const struct subject *datasets)
{
    const struct call_site *user = &datasets->program.user;

    return datasets->data.usage.reads > 0 &&
           !(user->interface == INTERFACE_PYNWB &&
             user->place == subject_files(datasets)->program.site.place);
}

#define EACH_READ(name, of)                                                                        \
    for (const struct subject *(name) = (of)->run->subjects;                                       \
         (name) < (of)->run->subjects + (of)->run->subject_count; (name)++)                        \
        if ((name) != (of) && (name)->files == (of)->files && is_read_by_program(name))

/* nexusformat reads small values as it walks, so the program's own uses cannot be told. It loses
 * nothing by loading each object when it is first used. */
static bool can_load_lazily(const struct subject *files)
{
    const struct program *program = &files->program;
    struct application call;
    const char *recursive = call_at(program, &program->file_opener, "nxload nxopen", &call)
                                ? call_argument(&call, 2, "recursive")
                                : NULL;

    return program->file_opener.interface == INTERFACE_NEXUSFORMAT &&
           subject_sum(files, ON(DATASET)).count > USUAL_DATASETS &&
           !(recursive && strcmp(recursive, "False") == 0);
}

/* An object's attributes do not count: a wrapper loads them all, whatever it is asked for. */
static uint64_t objects_opened(const struct subject *files)
{
    return subject_sum(files, ON(DATASET) | ON(OBJECT)).count;
}

/* Each fix that names the datasets needs all their names, which are the same in each file. */
static bool uses_few(const struct subject *files)
{
    uint64_t used = 0, names = 0;

    EACH_READ(datasets, files)
    {
        if (datasets->kind != SUBJECT_DATASETS || !datasets->dataset.name ||
            subject_members(datasets) > subject_members(files))
            return false;
        used += subject_members(datasets);
        names++;
    }
    return names > 0 && names <= MOST_NAMED &&
           LEAST_WALKED_PER_USED * used <= objects_opened(files);
}

static uint64_t objects_at(const struct subject *files, uint32_t site)
{
    uint64_t count = 0;

    EACH_BUCKET (bucket, files, ON_METADATA)
        count +=
            bucket->site == site && (is_on_object(bucket) || bucket->operation == OPERATION_DATASET)
                ? bucket->count
                : 0;
    return count;
}

/* A walk is the work of the lines that open many objects for each open of the file. */
static void propose(const struct subject *subject, struct proposal *proposal)
{
    bool is_lazy = can_load_lazily(subject);
    uint64_t opens = is_lazy ? subject_members(subject) : subject_sum(subject, ON(FILE)).count;
    uint64_t usual = USUAL_DATASETS * max_u64(1, opens);
    if (subject->file.usage.written || uses_of_objects(subject) <= usual ||
        (!is_lazy && (!uses_few(subject) || share_of_first_uses(subject) < 1)))
        return;

    EACH_BUCKET (bucket, subject, ON_ALL) {
        uint64_t objects = objects_at(subject, bucket->site);
        bool is_walk =
            is_lazy ? bucket_site(subject->run, bucket).place == subject->program.file_opener.place
                    : bucket->dataset == NO_INDEX ||
                          !is_read_by_program(&subject->run->subjects[bucket->dataset]);
        if (is_walk && objects > usual)
            claim_share(proposal, bucket, IN_ALL, (double)usual / (double)objects);
    }
}

static void add_name(struct wordings *lines, const char *name, unsigned number)
{
    const char *literal = text_literal(name);
    const char *suffix = number > 1 ? text_format("%u", number) : "";
    const char *added[INTERFACES] = {
        [INTERFACE_C] =
            text_format("hid_t dataset%s = H5Dopen2(file, %s, H5P_DEFAULT);", suffix, literal),
        [INTERFACE_H5PY] = text_format("found%s = f[%s]", suffix, literal),
        [INTERFACE_PYTABLES] = text_format("found%s = f.get_node(%s)", suffix, literal),
        [INTERFACE_PANDAS] =
            text_format("found%s = store[%s]", suffix, pandas_key(&(struct dataset){.name = name})),
        [INTERFACE_PYNWB] = text_format("found%s = h5py.File(path, \"r\")[%s]", suffix, literal),
    };

    for (enum interface interface = 0; interface < INTERFACES; interface++)
        if (added[interface])
            lines->in[interface] =
                text_join(lines->in[interface] ? lines->in[interface] : "", "\n",
                          with_comment(added[interface], interface,
                                       interface == INTERFACE_PYNWB
                                           ? "in place of the read; it is that object's .data"
                                           : "in place of the walk"));
}

/* netCDF's library goes through the whole file at each open, so its readers need a smaller one. */
static const char *fix_by_subset(const struct subject *subject)
{
    const char *names = "", *file = rewritten_file(&subject->dataset);
    EACH_READ(datasets, subject)
    names = text_join(names, ",", netcdf_name(datasets->dataset.name));

    const char *copy = packed_copy(file);
    return text_format("nccopy -V %s %s %s  # once, for each such file\n%s", text_shell(names),
                       path_argument(file), path_argument(copy),
                       fix_open_copy(copy, &subject->dataset, &subject->program));
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct wordings lines = {
        .fix = FIX_open_by_name,
        .edits[INTERFACE_NEXUSFORMAT] = {"nxload nxopen", "recursive=False", .positional = 2},
        .in[INTERFACE_NEXUSFORMAT] = "root = nxload(path, mode, recursive=False)  # nexusformat",
        .otherwise = "Open those datasets by their names, in place of the walk.",
    };

    const char *used = "";
    unsigned count = 0;
    EACH_READ(datasets, choice->proposals[0]->subject)
    if (!can_load_lazily(subject)) {
        add_name(&lines, datasets->dataset.name, ++count);
        used = text_join(used, ", ", datasets->dataset.name);
    }

    finding->message = text_format(
        "It goes through the whole file, and opens groups, datasets and attributes %s times. %s. "
        "%s",
        label_count((double)uses_of_objects(subject)).text, cost_phrase(choice),
        count ? text_format("Yet it reads only %s. If it needs the walk to find those, or for "
                            "more, keep what the walk tells in a file of your own.",
                            used)
              : "nexusformat can load each when it is first used.");
    finding->action = count ? "Opening those datasets by name" : "Loading the file lazily";
    finding->fix =
        interface_is_netcdf(subject->program.site.lowest) && has_local_file(&subject->dataset)
            ? fix_by_subset(choice->proposals[0]->subject)
            : fix_worded(&lines, &subject->dataset, &subject->program);
}

const struct cure cure_open_by_name = {
    .code = "file-walk",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
