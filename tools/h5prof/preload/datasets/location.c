#include "h5prof/preload/datasets/datasets.h"

#include "h5prof/preload/record/record.h"
#include "preload/independent.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_NAME_BYTES 1024

/* In the current arena; "" if there is none. */
static const char *read_name(ssize_t (*get_name)(hid_t, char *, size_t), hid_t id)
{
    char start[USUAL_NAME_BYTES];
    ssize_t length = get_name(id, start, sizeof start);
    if (length <= 0)
        return "";
    if ((size_t)length < sizeof start)
        return arena_text(arena_current(), start);

    size_t bytes = (size_t)length + 1;
    char *whole = arena_new(arena_current(), bytes, 1);
    return whole && get_name(id, whole, bytes) > 0 ? whole : "";
}

static uint64_t name_key(const char *name)
{
    return hash_text(0, name) | 1;
}

uint64_t location_file_name_key(const struct hdf5_library *library, hid_t id)
{
    ARENA_SCOPE;

    return name_key(read_name(library->H5Fget_name, id));
}

/* In the current arena; "" if there is none. */
static const char *file_path(const struct hdf5_library *library, uint64_t number, const char *name)
{
    if (!recorder_lock())
        return "";

    const struct open_file *file = open_files_add(library, number, name);
    const char *path = file && file->path ? arena_text(arena_current(), file->path) : "";
    recorder_unlock();
    return path;
}

/* A question that may read the file's metadata. */
struct question {
    const struct hdf5_library *library;
    hid_t id;

    bool has_info;
    struct abi_object_info info;
    const char *name;
};

static void ask_info(void *context)
{
    struct question *question = context;

    question->has_info = library_object_info(question->library, question->id, &question->info);
}

static void ask_name(void *context)
{
    struct question *question = context;

    question->name = read_name(question->library->H5Iget_name, question->id);
}

bool location_find(const struct hdf5_library *library, hid_t id, struct location *location)
{
    ARENA_SCOPE;
    struct question question = {.library = library, .id = id};
    independent_ask(library, id, ask_info, &question);
    if (!question.has_info)
        return false;

    const char *name = read_name(library->H5Fget_name, id);
    const char *path = file_path(library, question.info.file_number, name);
    *location = (struct location){
        .file_key = hash_text(0, *path ? path : name),
        .file_name_key = name_key(name),
        .file_number = question.info.file_number,
        .address = question.info.address,
    };
    return true;
}

void location_name_file(const struct hdf5_library *library, hid_t id,
                        const struct location *location, struct dataset *dataset)
{
    dataset->file = read_name(library->H5Fget_name, id);
    dataset->path = file_path(library, location->file_number, dataset->file);
}

char *location_object_name(const struct hdf5_library *library, hid_t id)
{
    ARENA_SCOPE;
    struct question question = {.library = library, .id = id};

    independent_ask(library, id, ask_name, &question);
    return *question.name ? strdup(question.name) : NULL;
}
