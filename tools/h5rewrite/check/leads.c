#include "h5rewrite/check/internal.h"

#include "app/output.h"
#include "base/memory.h"
#include "base/paths.h"
#include "dataset/virtual.h"

#include <string.h>
#include <unistd.h>

#define LONGEST_SERIES_GAP 100 /* a reader may tell HDF5 to look past missing sources */
#define MOST_HOPS 64           /* HDF5 itself stops after 16 links, unless it is told otherwise */

struct following {
    struct survey *survey;
    struct other_contents contents;
    bool expects_gaps; /* as in a series */
};

static const char *key_of_end(const struct lead_end *end)
{
    return text_format("%zu %zu %s%s", end->group, strlen(end->place), end->place,
                       end->file ? end->file : "");
}

static void keep_end(struct leads *leads, struct lead_end *end)
{
    end->place = arena_text(&leads->arena, end->place);
    end->file = arena_text(&leads->arena, end->file);
}

int leads_add(struct leads *leads, struct lead lead)
{
    /* A soft link of the input leads only to what has its own check. */
    if (!lead.original.file && !lead.copy.file && lead.original.place == leads->survey->input)
        return 0;

    ARENA_SCOPE;
    const char *original = key_of_end(&lead.original);
    const char *copy = key_of_end(&lead.copy);
    const char *key =
        text_format("%d %zu %zu %zu %zu %s%s%s", lead.naming, lead.offset, lead.bytes,
                    strlen(original), strlen(copy), original, copy, lead.path ? lead.path : "");

    ssize_t number = names_add(&leads->seen, key);
    if (number < 0 || (size_t)number < leads->count)
        return number < 0 ? -1 : 0;
    if (memory_reserve(&leads->items, &leads->capacity, leads->count + 1, sizeof lead))
        return -1;

    keep_end(leads, &lead.original);
    keep_end(leads, &lead.copy);
    lead.path = arena_text(&leads->arena, lead.path);
    lead.holder = arena_text(&leads->arena, leads->holder);
    leads->items[leads->count++] = lead;
    return error_status() ? -1 : 0;
}

static const char *take_link(struct lead_end *end, const struct link *link)
{
    end->file = link->file;
    if (!link->file && *link->path != '/')
        return link->path;

    end->group = 0;
    return path_join("/", link->path);
}

bool lead_through_links(struct lead *lead, const struct link *original, const struct link *copy)
{
    lead->naming = NAMED_BY_LINK;
    lead->path = take_link(&lead->original, original);
    return strcmp(lead->path, take_link(&lead->copy, copy)) == 0;
}

/* ---- What goes wrong */

static const char *described(const struct survey *survey, const struct lead *lead)
{
    static const char *const kinds[] = {"external link to", "virtual source", "raw file"};
    const char *name = lead->original.file ? lead->original.file : lead->original.place;
    const char *own = text_format("its %s '%s'", kinds[lead->naming], name);

    if (strcmp(lead->original.place, survey->input) == 0)
        return own;
    return text_format("it leads to '%s', and there %s", lead->original.place, own);
}

static const char *remedy_for(const struct lead *lead)
{
    return text_format("write the copy beside the original, or %s",
                       lead->naming == NAMED_AS_RAW_FILE ? "bring the values into it with --chunk"
                                                         : "rewrite both --into one folder");
}

static int refuse_unresolved(const struct survey *survey, const struct lead *lead,
                             const char *original)
{
    if (file_pairs_find_input(survey->pairs, original))
        return fail("%s leads to an input, so the copy would depend on an original; %s",
                    described(survey, lead),
                    lead->naming == NAMED_AS_RAW_FILE
                        ? "bring the values into it with --chunk"
                        : "rewrite the files together, --into one folder");
    return fail("%s would no longer resolve from '%s'; %s", described(survey, lead), survey->output,
                remedy_for(lead));
}

/* `original` is NULL if it leads nowhere. Otherwise the difference has been recorded. */
static int refuse_other_data(const struct survey *survey, const struct lead *lead,
                             const char *original, const char *copy)
{
    if (!original)
        return fail("%s leads nowhere, but from '%s' it would lead to '%s'; write the copy to a "
                    "folder that has no such file",
                    described(survey, lead), survey->output, copy);
    if (!error_is_hdf5s())
        return -1;

    const char *difference = arena_text(arena_current(), error_message());
    error_clear();
    return fail("%s is '%s', but from '%s' it would be '%s', which is not the same (%s); %s",
                described(survey, lead), original, survey->output, copy, difference,
                remedy_for(lead));
}

/* A link that leads nowhere is an error to both readers. But a missing source reads as fill values,
 * and if it comes back, the copy finds it only by looking in the same place. */
static void note_missing(struct following *following, const struct lead *lead)
{
    const char *name = lead->original.file;
    bool is_alike = lead->naming == NAMED_BY_LINK || *name == '/' ||
                    strcmp(path_resolved(path_folder(lead->original.place)),
                           path_resolved(path_folder(lead->copy.place))) == 0;

    if (!following->expects_gaps)
        remarks_add(&following->survey->remarks, is_alike ? REMARK_MISSING_ALIKE : REMARK_MISSING,
                    name);
}

static int protect(const struct survey *survey, const char *path)
{
    const struct file_pair *written = file_pairs_find_output(survey->pairs, path);

    output_protect(path);
    return written ? refuse_input_as_output(written->output) : 0;
}

/* ---- Raw files */

static int follow_raw_view(struct following *following, const struct lead *lead,
                           const char *original, const char *copy)
{
    struct survey *survey = following->survey;
    if (!original)
        return refuse_other_data(survey, lead, NULL, copy);

    int result = file_pairs_find_output(survey->pairs, copy)
                     ? fail("this run writes it")
                     : raw_files_compare(original, copy, lead->offset, lead->bytes);
    if (result)
        return refuse_other_data(survey, lead, original, copy);
    if (file_pairs_find_input(survey->pairs, copy))
        return refuse_unresolved(survey, lead, copy);

    remarks_add(&survey->remarks, REMARK_RAW_FILE, copy);
    return 0;
}

static const char *if_there(const char *path)
{
    return access(path, F_OK) == 0 ? path : NULL;
}

/* Readers who find the original's file only beside it must find the copy's so too. */
static int follow_raw(struct following *following, const struct lead *lead)
{
    const struct survey *survey = following->survey;
    const char *here = if_there(raw_file_here(lead->original.file, lead->original.place));
    const char *beside = if_there(raw_file_beside(lead->original.file, lead->original.place));
    const char *copy_here = raw_file_here(lead->copy.file, lead->copy.place);
    const char *copy_beside = raw_file_beside(lead->copy.file, lead->copy.place);
    if ((here && protect(survey, here)) || (beside && protect(survey, beside)))
        return -1;

    bool is_here = file_pairs_leave(survey->pairs, copy_here);
    bool is_beside = file_pairs_leave(survey->pairs, copy_beside);
    if (here ? !is_here : beside && !is_beside)
        return refuse_unresolved(survey, lead, here ? here : beside);

    if (is_here && follow_raw_view(following, lead, here ? here : beside, copy_here))
        return -1;
    if (is_beside && follow_raw_view(following, lead, beside ? beside : here, copy_beside))
        return -1;
    if (!here && !beside)
        note_missing(following, lead);
    return 0;
}

/* ---- Links and sources */

/* NOLINTBEGIN(misc-no-recursion): once for each link on a path, up to MOST_HOPS */

static enum arrival follow(struct following *following, const struct lead *lead, unsigned hops);

/* Goes on inside two files. The copy of an input has its own check. */
static enum arrival enter(struct following *following, const struct lead *lead,
                          const char *original, const char *copy, unsigned hops)
{
    struct survey *survey = following->survey;
    const struct file_pair *written = file_pairs_find_output(survey->pairs, copy);
    if (written && pair_list_add(&survey->needs, (size_t)(written - survey->pairs->items)))
        return ARRIVAL_FAILED;
    if (written && paths_are_one_file(written->input, original))
        return ARRIVAL_IN_RUN;
    if (!written)
        remarks_add(&survey->remarks, REMARK_OTHER_FILE, copy);

    struct lead inside = *lead;
    inside.original.place = original;
    inside.copy.place = copy;

    enum arrival arrival = other_contents_reach(&following->contents, &inside);
    if (arrival == ARRIVAL_AT_LINK)
        return hops < MOST_HOPS ? follow(following, &inside, hops + 1) : ARRIVAL_NOWHERE;
    if (arrival == ARRIVAL_FAILED)
        (void)refuse_other_data(survey, lead, original, copy);
    return arrival;
}

/* Each file that the copy's reader may get must do, down to one that every reader of the original
 * finds. An input never does: it is about to be deleted, and its name may be used again. */
static enum arrival enter_each(struct following *following, const struct lead *lead,
                               const struct found_file *original, const struct found_file *copy,
                               unsigned hops)
{
    const struct survey *survey = following->survey;

    for (; copy && !file_pairs_find_input(survey->pairs, copy->place); copy = copy->next) {
        enum arrival arrival = enter(following, lead, original->place, copy->place, hops);
        if (arrival == ARRIVAL_FAILED || !copy->needs_working_directory ||
            original->needs_working_directory)
            return arrival;
    }

    (void)refuse_unresolved(survey, lead, copy ? copy->place : original->place);
    return ARRIVAL_FAILED;
}

static enum arrival follow(struct following *following, const struct lead *lead, unsigned hops)
{
    ARENA_SCOPE;
    const struct survey *survey = following->survey;
    const struct found_file *original = &(struct found_file){.place = lead->original.place};
    const struct found_file *copy = &(struct found_file){.place = lead->copy.place};

    if (lead->original.file)
        original = find_original_file(lead->original.file, lead->naming, lead->original.place,
                                      survey->pairs);
    if (lead->copy.file)
        copy = find_named_file(lead->copy.file, lead->naming, lead->copy.place, survey->pairs);
    if (original)
        return protect(survey, original->place) ? ARRIVAL_FAILED
                                                : enter_each(following, lead, original, copy, hops);

    if (copy) {
        (void)refuse_other_data(survey, lead, NULL, copy->place);
        return ARRIVAL_FAILED;
    }
    note_missing(following, lead);
    return ARRIVAL_NOWHERE;
}

/* NOLINTEND(misc-no-recursion) */

static const char *source_file(const char *stored, uint64_t number)
{
    return strcmp(stored, ".") == 0 ? NULL : virtual_name_in_series(stored, number);
}

/* A source's names may be patterns for a series, which goes on for as long as there are members. */
static int follow_sources(struct following *following, const struct lead *lead)
{
    bool has_many_files = virtual_names_series(lead->original.file);
    bool is_series = has_many_files || virtual_names_series(lead->path);

    for (uint64_t number = 0, missing = 0; missing < LONGEST_SERIES_GAP; number++) {
        ARENA_SCOPE;
        struct lead member = *lead;
        member.original.file = source_file(lead->original.file, number);
        member.copy.file = source_file(lead->copy.file, number);
        member.path = virtual_name_in_series(lead->path, number);
        following->expects_gaps = number > 0;

        enum arrival arrival = follow(following, &member, 0);
        if (arrival == ARRIVAL_FAILED || error_status())
            return -1;
        if (!is_series || (arrival == ARRIVAL_IN_RUN && !has_many_files))
            break;
        missing = arrival == ARRIVAL_NOWHERE ? missing + 1 : 0;
    }
    return 0;
}

static int follow_lead(struct following *following, const struct lead *lead)
{
    ARENA_SCOPE;
    following->expects_gaps = false;

    switch (lead->naming) {
    case NAMED_AS_RAW_FILE:
        return follow_raw(following, lead);
    case NAMED_AS_SOURCE:
        return follow_sources(following, lead);
    default:
        return follow(following, lead, 0) == ARRIVAL_FAILED ? -1 : 0;
    }
}

int leads_follow(struct leads *leads)
{
    struct following following = {.survey = leads->survey, .contents.leads = leads};
    int result = 0;

    for (size_t i = 0; i < leads->count && result == 0; i++) {
        const struct lead lead = leads->items[i];
        leads->holder = lead.holder;
        if (follow_lead(&following, &lead) || error_status())
            result = error_locate("'%s' in '%s'", lead.holder, leads->survey->input);
    }
    return other_contents_close(&following.contents) ? -1 : result;
}

void leads_free(struct leads *leads)
{
    free(leads->items);
    names_free(&leads->seen);
    arena_free(&leads->arena);
}
