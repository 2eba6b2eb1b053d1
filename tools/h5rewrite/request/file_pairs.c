#include "h5rewrite/request/request.h"

#include "app/output.h"
#include "base/memory.h"
#include "base/paths.h"
#include "hdf5/file_marks.h"

#include <sys/stat.h>
#include <unistd.h>

int file_pairs_make(struct file_pairs *pairs, const struct rewrite_options *options,
                    const char *const *inputs, size_t count)
{
    *pairs = (struct file_pairs){.count = options->into ? count : 1};
    pairs->items = arena_new(arena_current(), pairs->count, sizeof *pairs->items);
    pairs->pair_of_input = arena_new(arena_current(), pairs->count, sizeof *pairs->pair_of_input);
    if (!pairs->items || !pairs->pair_of_input)
        return -1;

    for (size_t i = 0; i < pairs->count; i++) {
        struct file_pair *pair = &pairs->items[i];
        pair->input = inputs[i];
        pair->output = options->into ? path_join(options->into, path_name(inputs[i])) : inputs[1];
        output_protect(pair->input);

        ssize_t input = names_add(&pairs->resolved_inputs, path_resolved(pair->input));
        ssize_t first = names_add(&pairs->resolved_outputs, path_resolved(pair->output));
        if (input < 0 || first < 0)
            return -1;

        pairs->pair_of_input[input] = i;
        if ((size_t)first != i)
            return fail_usage("'%s' and '%s' would both be written to '%s'; rewrite them into "
                              "different folders",
                              pairs->items[first].input, pair->input, pair->output);
    }
    return 0;
}

int refuse_input_as_output(const char *output)
{
    return fail_usage("'%s' is an input of this run, and is never written; name another output",
                      output);
}

int file_check_output(const char *output, bool force)
{
    struct stat status;
    if (lstat(output, &status))
        return errno == ENOENT ? 0 : fail_errno("cannot write '%s'", output);

    if (output_is_protected(output))
        return refuse_input_as_output(output);

    bool leads_somewhere = stat(output, &status) == 0;
    if (leads_somewhere && S_ISDIR(status.st_mode))
        return fail_usage("'%s' is a directory; to write into it, use --into", output);
    if (leads_somewhere && !S_ISREG(status.st_mode))
        return fail("cannot write '%s': it is a pipe or device, not a file", output);
    return force ? file_check_no_writer(output) : fail("'%s' exists; --force replaces it", output);
}

int file_pairs_check_outputs(const struct file_pairs *pairs, const struct rewrite_options *options,
                             const char *saved_result)
{
    for (size_t i = 0; i < pairs->count; i++) {
        ARENA_SCOPE;
        const char *output = pairs->items[i].output;
        if (file_check_output(output, options->force))
            return -1;

        /* The folder of --into is made later. */
        if (access(path_folder(output), W_OK | X_OK) && !(options->into && errno == ENOENT))
            return fail_errno("cannot write '%s'", output);
    }

    if (saved_result && file_pairs_find_output(pairs, saved_result))
        return fail_usage("--save: '%s' is an output too; give each its own file", saved_result);
    return 0;
}

const struct file_pair *file_pairs_find_input(const struct file_pairs *pairs, const char *path)
{
    ARENA_SCOPE;
    ssize_t input = names_find(&pairs->resolved_inputs, path_resolved(path));

    return input < 0 ? NULL : &pairs->items[pairs->pair_of_input[input]];
}

const struct file_pair *file_pairs_find_output(const struct file_pairs *pairs, const char *path)
{
    ARENA_SCOPE;
    ssize_t output = names_find(&pairs->resolved_outputs, path_resolved(path));

    return output < 0 ? NULL : &pairs->items[output];
}

/* The folder of --into may not be there yet, and a path may go through it all the same. */
bool file_pairs_leave(const struct file_pairs *pairs, const char *path)
{
    ARENA_SCOPE;
    if (access(path, F_OK) == 0)
        return true;

    bool has_folder = access(path_folder(path), F_OK) == 0;
    if (!has_folder && access(path_folder(pairs->items[0].output), F_OK) == 0)
        return false;
    return file_pairs_find_output(pairs, path) ||
           (!has_folder && access(path_resolved(path), F_OK) == 0);
}

void file_pairs_free(struct file_pairs *pairs)
{
    names_free(&pairs->resolved_outputs);
    names_free(&pairs->resolved_inputs);
}

int pair_list_add(struct pair_list *list, size_t pair)
{
    if (list->count > 0 && list->items[list->count - 1] == pair)
        return 0;
    return ARRAY_APPEND(list->items, list->count, list->capacity, pair);
}

/* A walk in depth. The pairs on the way wait at the end of the order, last first. */
const size_t *run_order_find(const struct file_pairs *pairs, const struct pair_list *needs)
{
    size_t *order = arena_new(arena_current(), pairs->count, sizeof *order);
    size_t *visits = arena_new(arena_current(), pairs->count, sizeof *visits);
    size_t done = 0;
    size_t top = pairs->count;

    for (size_t first = 0; order && visits && first < pairs->count; first++) {
        if (visits[first] == 0)
            order[--top] = first;

        while (top < pairs->count) {
            size_t pair = order[top];
            size_t next = visits[pair]++;
            if (next == needs[pair].count) {
                top++;
                order[done++] = pair;
            } else if (visits[needs[pair].items[next]] == 0) {
                order[--top] = needs[pair].items[next];
            }
        }
    }
    return visits ? order : NULL;
}

static bool lacks_one(const struct pair_list *needs, const bool *is_there)
{
    for (size_t i = 0; i < needs->count; i++)
        if (!is_there[needs->items[i]])
            return true;
    return false;
}

void run_order_withdraw(const struct file_pairs *pairs, const struct pair_list *needs,
                        const size_t *order, size_t written)
{
    ARENA_SCOPE;
    bool *is_there = arena_new(arena_current(), pairs->count, sizeof *is_there);
    for (size_t i = 0; is_there && i < written; i++)
        is_there[order[i]] = true;

    for (bool has_removed = is_there; has_removed;) {
        has_removed = false;
        for (size_t i = 0; i < written; i++) {
            size_t pair = order[i];
            if (!is_there[pair] || !lacks_one(&needs[pair], is_there))
                continue;

            (void)unlink(path_resolved(pairs->items[pair].output));
            is_there[pair] = false;
            has_removed = true;
        }
    }
}
