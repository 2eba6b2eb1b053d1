#include "h5prof/merge/merge.h"

#include <sys/stat.h>
#include <time.h>

struct file_history {
    uint64_t first_read_ns; /* of any dataset, by the calendar; or 0 */
    bool is_written;        /* by the command, or it may be */
    bool has_changed;       /* since it was first read */
};

/* A file that was replaced by renaming has a new time of change too. */
static bool has_changed_since(const char *path, uint64_t ns)
{
    struct stat status;

    return *path && stat(path, &status) == 0 && moment_ns(status.st_ctim) > ns;
}

static void gather_histories(const struct profile *profile, struct file_history *histories)
{
    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct usage *usage = &profile->datasets[i].usage;
        ssize_t file = file_totals_find(&profile->files, &profile->datasets[i].file);
        if (file < 0)
            continue;

        histories[file].first_read_ns =
            earlier_moment(histories[file].first_read_ns, usage->first_read_ns);
        histories[file].is_written |=
            usage->writes > 0 || profile->datasets[i].conditions.unwatched;
    }
}

static void mark_file(struct file_total *file, struct file_history *history, uint64_t first_call_ns)
{
    history->is_written |= file->usage.written;

    /* Of a file with no dataset that was read, the program may have read attributes. */
    history->has_changed = has_changed_since(
        file->file.path, history->first_read_ns ? history->first_read_ns : first_call_ns);

    file->usage.changed_by_others =
        history->has_changed && (!history->is_written || file->usage.processes > 1);
}

static void mark_dataset(struct usage *usage, struct file_total *file,
                         const struct file_history *history)
{
    bool is_shared = usage->writes > 0 && usage->reads > 0 && usage->processes > 1;

    usage->changed_by_others |= history->has_changed && (!history->is_written || is_shared);
    file->usage.changed_by_others |= usage->changed_by_others && usage->writes == 0;
}

int sharing_mark(struct profile *profile)
{
    ARENA_SCOPE;
    struct file_totals *files = &profile->files;
    if (profile->process_count == 0 || files->count == 0)
        return 0;

    uint64_t first_call_ns = 0;
    struct file_history *histories = arena_new(arena_current(), files->count, sizeof *histories);
    if (!histories || profile_first_call(profile, &first_call_ns))
        return -1;

    gather_histories(profile, histories);
    for (size_t i = 0; i < files->count; i++)
        mark_file(&files->items[i], &histories[i], first_call_ns);

    for (size_t i = 0; i < profile->dataset_count; i++) {
        ssize_t file = file_totals_find(files, &profile->datasets[i].file);
        if (file >= 0)
            mark_dataset(&profile->datasets[i].usage, &files->items[file], &histories[file]);
    }
    return 0;
}
