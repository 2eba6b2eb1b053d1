/* A file that only one run has is known by less and less of its path, until the other run has some
 * that are known by the same. Several on a side may so get one name: a guess at which is which
 * could show a loss that is not there. */
#include "report/compare/internal.h"

#include "base/names.h"
#include "base/paths.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum likeness { WHOLE_PATH, FOLDER_AND_NAME, NAME_ALONE, ANY_FILE, LIKENESSES };

/* From Python's tempfile, mktemp, pytest and pytest-xdist. */
static const char *const temporary_names[] = {
    "tmp????????", "tmp????????.*", "tmp.??????????*", "pytest-[0-9]*", "popen-gw[0-9]*",
};

static bool are_temporary_names(const char *a, const char *b)
{
    for (size_t i = 0; i < COUNT_OF(temporary_names); i++)
        if (fnmatch(temporary_names[i], a, 0) == 0 && fnmatch(temporary_names[i], b, 0) == 0)
            return true;
    return false;
}

/* Moves past one part of a path, up to the next slash or the end. */
static const char *take_part(const char **path)
{
    const char *part = *path;

    *path += strcspn(part, "/");
    return text_format("%.*s", (int)(*path - part), part);
}

bool equal_but_for_temporary_names(const char *a, const char *b)
{
    ARENA_SCOPE;

    for (;; a++, b++) {
        const char *a_part = take_part(&a), *b_part = take_part(&b);
        if (strcmp(a_part, b_part) != 0 && !are_temporary_names(a_part, b_part))
            return false;
        if (!*a || !*b)
            return *a == *b;
    }
}

static bool have_one_name(const json_t *a, const json_t *b)
{
    return json_is_string(a) && json_is_string(b) &&
           equal_but_for_temporary_names(path_name(as_text(a)), path_name(as_text(b)));
}

bool moved_files_are_same(const json_t *before, const json_t *after)
{
    if (!json_is_array(before) || !json_is_array(after))
        return have_one_name(before, after);
    if (json_array_size(before) != json_array_size(after))
        return false;

    for (size_t i = 0; i < json_array_size(before); i++)
        if (!have_one_name(json_array_get(before, i), json_array_get(after, i)))
            return false;
    return true;
}

/* pytest numbers a test's folders in the order in which they happen to be made. */
static const char *without_last_number(const char *name)
{
    size_t length = strlen(name);

    while (length > 0 && isdigit((unsigned char)name[length - 1]))
        length--;
    return name[length] ? text_format("%.*s*", (int)length, name) : name;
}

static const char *pattern_of(const char *path, enum likeness likeness)
{
    switch (likeness) {
    case WHOLE_PATH:
        return path;
    case FOLDER_AND_NAME:
        return text_format("*/%s/%s", without_last_number(path_name(path_folder(path))),
                           path_name(path));
    case NAME_ALONE:
        return text_format("*/%s", path_name(path));
    default:
        return "*";
    }
}

/* An object with a key for each file. Its value is null until it becomes the file's new name. */
static json_t *list_files(const json_t *rows)
{
    json_t *files = json_object();

    EACH (row, rows)
        if (has_value(row, KEY_file) &&
            json_object_set(files, get_text(row, KEY_file), json_null()))
            error_out_of_memory();
    return files;
}

/* Of the files that have no new name yet. */
static void list_patterns(json_t *files, enum likeness likeness, struct names *patterns)
{
    const char *path;
    json_t *name;

    json_object_foreach (files, path, name) {
        ARENA_SCOPE;
        if (json_is_null(name))
            (void)names_add(patterns, pattern_of(path, likeness));
    }
}

static void name_by_patterns(json_t *files, enum likeness likeness, const struct names *patterns)
{
    const char *path;
    json_t *name;

    json_object_foreach (files, path, name) {
        ARENA_SCOPE;
        const char *pattern = pattern_of(path, likeness);
        if (json_is_null(name) && names_find(patterns, pattern) >= 0 &&
            json_object_set_new(files, path, json_string(pattern)))
            error_out_of_memory();
    }
}

static void name_alike_files(json_t *before, json_t *after, enum likeness likeness)
{
    struct names before_patterns = {0}, after_patterns = {0};

    list_patterns(before, likeness, &before_patterns);
    list_patterns(after, likeness, &after_patterns);
    name_by_patterns(before, likeness, &after_patterns);
    name_by_patterns(after, likeness, &before_patterns);

    names_free(&before_patterns);
    names_free(&after_patterns);
}

static void rename_in_rows(json_t **rows, const json_t *files)
{
    json_auto_t *former = *rows;

    *rows = json_array();
    EACH (row, former) {
        const char *name = json_string_value(json_object_get(files, get_text(row, KEY_file)));
        bool is_renamed = name && !has_text(row, KEY_file, name);
        json_auto_t *renamed = is_renamed ? json_copy(row) : json_incref(row);

        if (is_renamed)
            put_text(renamed, KEY_file, name);
        add_value(*rows, renamed);
    }
}

int moved_files_rename(json_t **before, json_t **after)
{
    json_auto_t *before_files = list_files(*before);
    json_auto_t *after_files = list_files(*after);

    for (enum likeness likeness = WHOLE_PATH; likeness < LIKENESSES; likeness++)
        name_alike_files(before_files, after_files, likeness);

    rename_in_rows(before, before_files);
    rename_in_rows(after, after_files);
    return error_status() ? -1 : 0;
}
