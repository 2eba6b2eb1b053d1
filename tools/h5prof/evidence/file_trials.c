/* Looking into the program's files: for large objects in the old format, and for pages. A file that
 * is gone, or locked, tells nothing. */
#include "h5prof/evidence/internal.h"

#include "dataset/input.h"

#include <math.h>

#define MOST_WALKING_NS 200000000

/* Only what is far slower than the table of costs can be the old format's doing. */
static bool may_have_large_objects(const struct subject *subject)
{
    struct bucket attributes = subject_sum(subject, ON(ATTRIBUTE));
    struct bucket objects = subject_sum(subject, ON(DATASET) | ON(OBJECT));
    double usual_s = (double)attributes.count * usual_costs.attribute / attributes.processes;
    double excess_s = attributes.seconds[COST_LIBRARY] - MACHINE_SPREAD * usual_s;
    double rereading_s = counted_traffic(subject->run, 0, (double)objects.reread_bytes).seconds;

    return gate_passes_time(fmax(excess_s, MACHINE_SPREAD * rereading_s), subject->run->elapsed_s);
}

static int find_large_objects(struct gathering *gathering, struct subject *subject)
{
    const char *path = subject->dataset.path;
    hid_t file = *path ? input_open(path, NULL) : H5I_INVALID_HID;
    if (file > 0)
        (void)largest_objects_find(&subject->file.largest, file, MOST_WALKING_NS, gathering->arena);

    error_clear();
    return h5_close(&file);
}

/* Gives false unless it can be surveyed. */
static bool survey(const struct file_total *file, struct file_contents *contents)
{
    bool failed = !*file->file.path || file_contents_survey(file->file.path, contents);

    error_clear();
    return !failed;
}

/* Alike files are taken to be as large as their leader. One that HDF5 opened itself, for a link or
 * a virtual dataset, gets no pages. */
static void find_paging(const struct gathering *gathering, size_t index, struct subject *subject)
{
    const struct file_totals *files = &gathering->profile->files;
    const struct file_total *leader = &files->items[gathering->leaders[index]];
    struct bucket all = subject_sum(subject, ON_ALL);
    double opens = (double)subject_sum(subject, ON(FILE)).count;

    struct file_contents contents, others;
    if (!leader->paged_reads || subject->file.usage.written || opens == 0 ||
        !gate_passes_time(all.seconds[COST_IO], subject->run->elapsed_s) ||
        !survey(leader, &contents))
        return;

    /* One line of the program opens them all, so they all get its page buffer. */
    struct paged_reads paged = {0};
    for (const struct file_total *file = files->items; file < files->items + files->count; file++) {
        if (gathering->subject_of_file[file - files->items] != index)
            continue;
        if (file->paged_reads)
            paged_reads_add(&paged, file->paged_reads);
        if (file != leader && !contents.reaches_other_files)
            contents.reaches_other_files = !survey(file, &others) || others.reaches_other_files;
    }

    enum interface interface = subject->program.site.interface;
    subject->file.reaches_other_files |= contents.reaches_other_files;
    if (interface != INTERFACE_C && interface != INTERFACE_H5PY)
        return;

    struct program_reads reads = {
        .paged = &paged,
        .present = {.requests = (double)(file_io_calls(&all.io) + all.io.metadata_calls),
                    .bytes = (double)subject->file.usage.request_bytes},
        .opens = opens,
        .hdf5 = gathering->profile->hdf5,
    };
    subject->file.paging = paging_for_program(&contents, &gathering->run->storage, &reads);
}

/* By the first of its subjects of datasets that has a name. */
static int find_convention(const struct evidence *evidence, struct subject *files)
{
    if (!files->file.usage.written ||
        subject_sum(files, ON(DATASET) | ON(OBJECT) | ON(ATTRIBUTE)).count <= USUAL_DATASETS)
        return 0;

    const struct dataset *example = &(struct dataset){.path = files->dataset.path, .name = "/"};
    for (size_t i = evidence->subject_count; i-- > 0;)
        if (subject_files(&evidence->subjects[i]) == files && evidence->subjects[i].dataset.name)
            example = &evidence->subjects[i].dataset;

    H5_AUTO hid_t file = reopen_file(example->path);
    if (file >= 0)
        files->file.convention = attributes_convention(file, example->name);
    return forgive_missing_input();
}

int file_trials_run(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->evidence.subject_count; i++) {
        ARENA_SCOPE;
        struct subject *subject = &gathering->evidence.subjects[i];
        if (subject->kind != SUBJECT_FILES)
            continue;

        find_paging(gathering, i, subject);
        if (find_convention(&gathering->evidence, subject) ||
            (may_have_large_objects(subject) && find_large_objects(gathering, subject)))
            return -1;
    }
    return 0;
}
