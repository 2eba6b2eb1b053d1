#include "advice/wording/wording.h"

#include "base/memory.h"
#include "base/paths.h"

#include <string.h>
#include <unistd.h>

#define MOST_NAMES_TRIED 1000
#define MOST_SPELT_CHANGES 8 /* in one command */

struct rewritten_file {
    size_t first, last;
    size_t datasets;
    bool is_rechunked, renews_format, is_in_series;
    uint64_t page_bytes;
};

static const char *unused_name(const char *stem, const char *ending)
{
    const char *name = text_format("%s%s", stem, ending);

    for (unsigned n = 2; n < MOST_NAMES_TRIED && access(name, F_OK) == 0; n++)
        name = text_format("%s%u%s", stem, n, ending);
    return name;
}

/* A name beside the file that does not exist yet, such as a.rechunked.h5. */
static const char *name_beside(const char *file, const char *word, const char *new_extension)
{
    const char *extension = strrchr(file, '.');
    if (!extension || extension == path_name(file) || strchr(extension, '/'))
        extension = file + strlen(file);

    const char *stem = text_format("%.*s.%s", (int)(extension - file), file, word);
    return unused_name(stem, new_extension ? new_extension : extension);
}

const char *rechunked_copy(const char *file)
{
    return name_beside(file, "rechunked", NULL);
}

const char *rechunked_folder(void)
{
    return unused_name("rechunked", "");
}

const char *packed_copy(const char *file)
{
    return name_beside(file, "packed", NULL);
}

/* A profiled program may have had another working directory. */
const char *rewritten_file(const struct dataset *dataset)
{
    if (dataset->path && !paths_are_one_file(dataset->file, dataset->path) &&
        access(dataset->path, F_OK) == 0)
        return dataset->path;
    return dataset->file;
}

bool file_is_gone(const struct dataset *dataset)
{
    return access(rewritten_file(dataset), F_OK) != 0;
}

/* `key` tells it from the file's others: a dataset's name, or for the file a word. */
static struct rewrite *find_or_add(struct rewrites *rewrites, const char *file, const char *key)
{
    const char *dataset = *key == '/' ? key : NULL;
    size_t known_files = rewrites->files.count;
    ssize_t number = names_add(&rewrites->files, file);
    uint64_t *index = map_at(&rewrites->indexes, mix64(hash_text((uint64_t)number, key)) >> 1);
    if (number < 0 || !index)
        return NULL;
    if (*index > 0)
        return &rewrites->items[*index - 1];

    if (memory_reserve(&rewrites->items, &rewrites->capacity, rewrites->count + 1,
                       sizeof *rewrites->items) ||
        memory_reserve(&rewrites->of_files, &rewrites->file_capacity, rewrites->files.count,
                       sizeof *rewrites->of_files))
        return NULL;

    struct rewritten_file *of_file = &rewrites->of_files[number];
    if ((size_t)number == known_files)
        of_file->first = rewrites->count;
    else
        rewrites->items[of_file->last].next_in_file = rewrites->count;
    of_file->last = rewrites->count;
    of_file->datasets += dataset ? 1 : 0;

    struct rewrite *rewrite = &rewrites->items[rewrites->count++];
    *index = rewrites->count;
    *rewrite = (struct rewrite){.file = (size_t)number,
                                .dataset = arena_text(&rewrites->arena, dataset),
                                .next_in_file = NO_REWRITE};
    return rewrite;
}

static void describe_change(struct rewrite *rewrite, const struct plan *plan,
                            const struct dataset *dataset, struct arena *arena)
{
    if (!rewrite->type) {
        rewrite->shape = dataset->layout.shape;
        rewrite->chunk = dataset->layout.chunk;
        rewrite->type = arena_text(arena, datatype_name(&dataset->type).text);
        rewrite->filter = arena_text(arena, filters_text(&dataset->filters));
    }

    if (plan->chunk.rank > 0 || plan->drops_chunks) {
        rewrite->changes_layout = true;
        rewrite->chunk = plan->chunk;
    }
    if (plan->filter) {
        rewrite->changes_filter = true;
        rewrite->filter = arena_text(arena, plan->filter);
    }
    if (plan->drops_chunks)
        rewrite->filter = "none";
}

static size_t add_for_file(struct rewrites *rewrites, const struct plan *plan, const char *file)
{
    struct rewrite *rewrite = find_or_add(rewrites, file, plan->shrinks ? "shrink" : "repack");
    if (!rewrite)
        return NO_REWRITE;

    rewrite->shrinks = plan->shrinks;
    struct rewritten_file *of_file = &rewrites->of_files[rewrite->file];
    rewrite->renews_format |= plan->renews_format || plan->page_bytes > 0;
    if (plan->page_bytes > 0)
        rewrite->page_bytes = plan->page_bytes;

    of_file->renews_format |= rewrite->renews_format;
    if (rewrite->page_bytes > 0)
        of_file->page_bytes = rewrite->page_bytes;
    return (size_t)(rewrite - rewrites->items);
}

size_t rewrites_add(struct rewrites *rewrites, const struct plan *plan,
                    const struct dataset *dataset, const char *glob)
{
    ARENA_SCOPE;
    const char *file = rewritten_file(dataset);
    bool changes_dataset = plan->chunk.rank > 0 || plan->drops_chunks || plan->filter;

    if (plan->repacks || plan->shrinks || plan->page_bytes > 0) {
        size_t index = add_for_file(rewrites, plan, file);
        if (plan->repacks || !changes_dataset || index == NO_REWRITE)
            return index;
    }

    struct rewrite *rewrite = find_or_add(rewrites, file, dataset->name);
    if (!rewrite)
        return NO_REWRITE;

    describe_change(rewrite, plan, dataset, &rewrites->arena);
    if (glob)
        rewrite->glob = arena_text(&rewrites->arena, glob);

    rewrites->of_files[rewrite->file].is_rechunked |= rewrite->changes_layout;
    return (size_t)(rewrite - rewrites->items);
}

void rewrites_mark_series(struct rewrites *rewrites, size_t index)
{
    rewrites->of_files[rewrites->items[index].file].is_in_series = true;
}

uint64_t rewrites_page_bytes(const struct rewrites *rewrites, const char *file)
{
    ssize_t number = names_find(&rewrites->files, file);

    return number < 0 ? 0 : rewrites->of_files[number].page_bytes;
}

static const char *dataset_arguments(const struct rewrite *rewrite, bool uses_glob)
{
    if (!rewrite->dataset)
        return "";

    const char *name = uses_glob && rewrite->glob ? rewrite->glob : rewrite->dataset;
    const char *text = text_format(" --dataset %s", text_shell(name));
    if (rewrite->changes_layout)
        text = text_format("%s --chunk %s", text,
                           rewrite->chunk.rank ? label_shape(&rewrite->chunk, "x").text
                                               : "contiguous");
    if (rewrite->changes_filter)
        text = text_format("%s --filter %s", text, text_shell(rewrite->filter));
    return text;
}

/* NULL if they are too many to spell out. */
static const char *all_arguments(const struct rewrites *rewrites, const struct rewritten_file *file)
{
    const char *spelt[MOST_SPELT_CHANGES];
    const char *text = "";
    size_t count = 0;

    for (size_t i = file->first; i != NO_REWRITE; i = rewrites->items[i].next_in_file) {
        const char *arguments = dataset_arguments(&rewrites->items[i], true);
        bool is_new = *arguments;
        for (size_t n = 0; n < count && is_new; n++)
            is_new = strcmp(spelt[n], arguments) != 0;
        if (!is_new)
            continue;

        if (count == MOST_SPELT_CHANGES)
            return NULL;
        spelt[count++] = arguments;
        text = text_format("%s%s", text, arguments);
    }
    return text;
}

/* Each is followed by a space. */
static const char *file_arguments(const struct rewritten_file *file)
{
    const char *format = file->renews_format ? "--file-format latest " : "";

    if (file->page_bytes == 0)
        return format;
    if (file->page_bytes % MIB == 0)
        return text_format("%s--page-size %zuMiB ", format, file->page_bytes / MIB);
    return text_format("%s--page-size %zuKiB ", format, file->page_bytes / KIB);
}

const char *path_argument(const char *path)
{
    return text_shell(*path == '-' ? text_format("./%s", path) : path);
}

static const char *command_for_many(const struct rewrites *rewrites, const struct rewrite *rewrite,
                                    const char *files)
{
    const char *file = rewrites->files.texts[rewrite->file];
    if (rewrites->saved_result)
        return text_format("h5rewrite --plan %s %s", path_argument(rewrites->saved_result), files);

    const char *plan = path_argument(name_beside(file, "plan", ".json"));
    if (rewrites->saving_command)
        return text_format("%s %s --save %s >/dev/null && h5rewrite --plan %s %s",
                           rewrites->saving_command, path_argument(file), plan, plan, files);

    return text_format("h5rewrite%s %s\n# That is one of %zu datasets. For all of them, run this "
                       "again with --save %s, and give that to h5rewrite --plan.",
                       dataset_arguments(rewrite, false), files,
                       rewrites->of_files[rewrite->file].datasets, plan);
}

/* Whether one folder can take all their copies. */
static bool file_names_differ(const struct rewrites *rewrites)
{
    struct names names = {0};

    for (size_t i = 0; i < rewrites->files.count; i++)
        (void)names_add(&names, path_name(rewrites->files.texts[i]));

    bool differ = names.count == rewrites->files.count;
    names_free(&names);
    return differ;
}

/* A program finds the files of a series by a pattern, which a copy beside them would match too, so
 * their copies get a folder. NULL for any other file. */
static const char *folder_for_copy(const struct rewrites *rewrites,
                                   const struct rewritten_file *file)
{
    if (!file->is_in_series || !file_names_differ(rewrites))
        return NULL;
    return file->is_rechunked ? rechunked_folder() : unused_name("packed", "");
}

static const char *command_for_file(const struct rewrites *rewrites, const struct rewrite *rewrite,
                                    const char *folder)
{
    const struct rewritten_file *of_file = &rewrites->of_files[rewrite->file];
    const char *file = rewrites->files.texts[rewrite->file];

    const char *copy =
        of_file->is_rechunked && !rewrite->shrinks ? rechunked_copy(file) : packed_copy(file);
    const char *paths = folder ? text_format("--into %s %s", folder, path_argument(file))
                               : text_format("%s %s", path_argument(file), path_argument(copy));
    const char *files = text_format("%s%s", file_arguments(of_file), paths);
    const char *arguments = rewrite->shrinks ? " --auto" : all_arguments(rewrites, of_file);

    return arguments ? text_format("h5rewrite%s %s", arguments, files)
                     : command_for_many(rewrites, rewrite, files);
}

static const char *command_for_all(const struct rewrites *rewrites, const char *folder)
{
    const char *plan = rewrites->saved_result ? rewrites->saved_result : "plan.json";

    return text_format("h5rewrite --plan %s --into %s", path_argument(plan), folder);
}

const char *rewrites_command(const struct rewrites *rewrites, size_t index)
{
    const struct rewrite *rewrite = &rewrites->items[index];
    const struct rewritten_file *of_file = &rewrites->of_files[rewrite->file];
    const char *folder = folder_for_copy(rewrites, of_file);
    size_t files = rewrites->files.count;
    bool is_for_all = folder && rewrites->saved_result && files > 1;

    const char *lines = is_for_all ? command_for_all(rewrites, folder)
                                   : command_for_file(rewrites, rewrite, folder);
    if (of_file->renews_format)
        lines = text_join(lines, "\n", "# The copy's readers need HDF5 1.10 or later.");

    if (is_for_all)
        return text_format("%s\n# That copies %zu files. Let the program read each copy in place "
                           "of its original.",
                           lines, files);
    if (files == 1)
        return lines;
    if (rewrite->shrinks)
        return text_join(lines, "\n", "# For several files: h5rewrite --auto --into DIR FILE...");
    return text_format("%s\n# For all %zu files: %s%s", lines, files,
                       rewrites->saved_result ? "" : "add --save plan.json, and then run ",
                       command_for_all(rewrites, "DIR"));
}

const char *rewrites_before(const struct rewrites *rewrites, size_t index, const char *lines)
{
    const char *command = index == NO_REWRITE ? "" : rewrites_command(rewrites, index);

    return *lines ? text_join(command, "\n", lines) : command;
}

void rewrites_free(struct rewrites *rewrites)
{
    free(rewrites->items);
    free(rewrites->of_files);
    names_free(&rewrites->files);
    map_free(&rewrites->indexes);
    arena_free(&rewrites->arena);
    *rewrites = (struct rewrites){0};
}
