#include "h5gauge-report/run/internal.h"

#include "app/publish.h"
#include "app/scratch.h"
#include "base/paths.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SECONDS_FOR_EACH_ROW "0.5"

/* A small request shows the latency, and a large one the bandwidth. */
#define REQUEST_SIZES "4KiB,4MiB"

/* Where a file system has no O_DIRECT, the page cache is emptied instead. */
enum way_past_cache { BY_DIRECT_IO, BY_EVICTION };

static struct used_storage *entry_for(const char *folder, struct used_storage *used, size_t *count)
{
    struct stat status;
    if (stat(folder, &status))
        return NULL;

    for (size_t i = 0; i < *count; i++)
        if (used[i].device == status.st_dev)
            return &used[i];
    if (*count == MOST_FILE_SYSTEMS)
        return NULL;

    used[*count] = (struct used_storage){.device = status.st_dev, .folder = folder};
    return &used[(*count)++];
}

/* The program may have removed its folder, and through a link a file may be on other storage. */
static const char *folder_of(const char *path)
{
    const char *folder = path_folder(path_resolved(path));

    while (access(folder, F_OK) && strcmp(folder, path_folder(folder)) != 0)
        folder = path_folder(folder);
    return folder;
}

size_t used_storage_find(const json_t *profile, struct used_storage used[MOST_FILE_SYSTEMS])
{
    size_t count = 0;

    EACH (file, get_value(profile, KEY_files)) {
        if (!has_value(file, KEY_path))
            continue;

        struct used_storage *entry = entry_for(folder_of(get_text(file, KEY_path)), used, &count);
        if (!entry)
            continue;

        entry->requests += get_real(file, KEY_requests);
        entry->bytes += get_real(file, KEY_bytes);
        entry->io_s += get_real(file, KEY_io_s);
        if (get_flag(file, KEY_written))
            entry->written_bytes += get_real(file, KEY_bytes);
    }

    /* A file that was written may have been read far more. */
    const json_t *summary = get_value(profile, KEY_summary);
    double all_written_bytes =
        get_real(summary, KEY_written_bytes) + get_real(summary, KEY_metadata_written_bytes);
    for (size_t i = 0; i < count; i++)
        used[i].written_bytes = fmin(used[i].written_bytes, all_written_bytes);
    return count;
}

static bool is_on_device(const char *path, dev_t device)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_dev == device;
}

/* The folder of the user's data is the last choice. NULL if none there can be written to. */
static const char *writable_folder(const struct storage_test *test)
{
    const char *const choices[] = {test->dir, ".", scratch_temporary_dir(), test->used->folder};

    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (is_on_device(choices[i], test->used->device) && access(choices[i], W_OK | X_OK) == 0)
            return choices[i];
    return NULL;
}

static const char *path_of_file(const json_t *profile, const char *name)
{
    const json_t *file = rows_find(get_value(profile, KEY_files), KEY_file, name);
    return file ? get_text(file, KEY_path) : NULL;
}

/* The row of the dataset there that it read most of, or NULL. */
static const json_t *most_read_dataset(const struct storage_test *test)
{
    const json_t *most = NULL;

    EACH (dataset, get_value(test->profile, KEY_datasets)) {
        if (!(get_real(dataset, KEY_read_bytes) > (most ? get_real(most, KEY_read_bytes) : 0)))
            continue;

        const char *path = path_of_file(test->profile, get_text(dataset, KEY_file));
        if (is_on_device(path, test->used->device))
            most = dataset;
    }
    return most;
}

/* A scratch file; or in an archive that can only be read, the program's own data. */
static int add_target(struct command *command, const struct storage_test *test,
                      enum way_past_cache way)
{
    const char *folder = writable_folder(test);
    if (folder) {
        bool writes = test->used->written_bytes > test->used->bytes / 2;

        COMMAND_ADD(command, "--dir", folder, "--op", writes ? "write" : "read");
        if (way == BY_EVICTION && writes)
            command_add(command, "--sync");
        return 0;
    }

    const json_t *dataset = most_read_dataset(test);
    if (!dataset)
        return fail("no folder there can be written to; name one with --dir");

    COMMAND_ADD(command, "--file", path_of_file(test->profile, get_text(dataset, KEY_file)),
                "--dataset", get_text(dataset, KEY_name));
    return 0;
}

/* The caller owns the result. */
static json_t *run_iopipe(const struct storage_test *test, enum way_past_cache way)
{
    ARENA_SCOPE;
    const char *path = text_format("%s/storage.json", test->scratch);

    struct command command = command_of_tool("iopipe");
    COMMAND_ADD(&command, "-q", "--save", path, "--engine", "posix", "--order", "random",
                "--request", REQUEST_SIZES, "--size", test->size, "--time", SECONDS_FOR_EACH_ROW,
                way == BY_DIRECT_IO ? "--direct" : "--cold");
    if (add_target(&command, test, way) || command_run(command.words, test->scratch))
        return NULL;

    return saved_read(path, "iopipe");
}

static bool has_skipped_row(const json_t *report)
{
    EACH (row, report_rows(report))
        if (has_value(row, KEY_skipped))
            return true;
    return false;
}

static void put_use(json_t *object, const struct storage_test *test)
{
    const struct used_storage *used = test->used;

    /* The kernel's count leaves out most file systems that have no block device. */
    put_count(object, KEY_device_bytes, major(used->device) != 0 ? test->device_bytes : UNKNOWN);
    put_text(object, KEY_path, used->folder);
    put_count(object, KEY_requests, isnan(used->requests) ? UNKNOWN : (uint64_t)used->requests);
    put_count(object, KEY_bytes, isnan(used->bytes) ? UNKNOWN : (uint64_t)used->bytes);
    put_real(object, KEY_io_s, used->io_s);
}

int storage_test_run(const struct storage_test *test)
{
    json_auto_t *report = run_iopipe(test, BY_DIRECT_IO);
    if (has_skipped_row(report)) {
        json_decref(report);
        report = run_iopipe(test, BY_EVICTION);
    }
    if (!report)
        return -1;

    put_use(put_object(report, KEY_storage), test);
    storage_test_judge(report);
    return publish_save(report, test->saved_path);
}
