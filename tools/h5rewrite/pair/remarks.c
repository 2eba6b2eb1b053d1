#include "h5rewrite/pair/pair.h"

#include "base/text.h"

/* The words before and after the first subject. */
static const struct {
    const char *before, *after;
} wordings[REMARK_KINDS] = {
    [REMARK_UNLINKED] =
        {"What only references lead to is copied too: ",
         ". A deleted object can look the same; --drop-unlinked leaves them all out."},
    [REMARK_RENAMED] = {"The name ", " led to an original, and was changed to lead to its copy."},
    [REMARK_OTHER_FILE] = {"It needs ", ", as the original does: do not delete that."},
    [REMARK_RAW_FILE] = {"It shares external raw files with the original: ",
                         ". Do not delete those; a write through either changes both. --chunk "
                         "brings such data into the copy."},
    [REMARK_MISSING_ALIKE] = {"It names ", ", which is missing for the original too."},
    [REMARK_FILLED] = {"HDF5 leaves the unwritten cells of ",
                       " undefined. Where they are now stored, they have the fill value."},

    [REMARK_MISSING] =
        {"The file ",
         " is missing, and the copy will look for it in another folder than the original does."},
    [REMARK_UNREADABLE_FILE] = {"It leads to ", ", which could not be read in full."},
    [REMARK_UNREADABLE_OBJECT] =
        {"The object ",
         " cannot be read, so it was deleted or is damaged. References to it are null."},
    [REMARK_DROPPED] = {"--drop-unlinked has left out ", ", which is lost unless it was deleted."},
    [REMARK_UNCHECKED_PLUGIN] = {"The size of what a plugin decodes could not be checked in ",
                                 ", because of the filter before it."},
    [REMARK_BEING_WRITTEN] =
        {"", " is marked open for SWMR writing, so it may yet get more than was copied."},
};

void remarks_add(struct remarks *remarks, enum remark kind, const char *subject)
{
    (void)names_add(&remarks->subjects[kind], subject);
}

const char *remark_text(const struct remarks *remarks, enum remark kind)
{
    const struct names *subjects = &remarks->subjects[kind];
    if (subjects->count == 0)
        return NULL;

    const char *more = "";
    if (subjects->count > 1)
        more = text_format(" (and %s more)", label_count((double)subjects->count - 1).text);
    return text_format("%s'%s'%s%s", wordings[kind].before, subjects->texts[0], more,
                       wordings[kind].after);
}

void remarks_note(const struct remarks *remarks, const char *output, struct messages *messages)
{
    ARENA_SCOPE;

    for (enum remark kind = 0; kind < FIRST_UNCHECKED_REMARK; kind++)
        if (remark_text(remarks, kind))
            messages_note(messages, "%s: %s", output, remark_text(remarks, kind));
}

bool remarks_leave_doubt(const struct remarks *remarks)
{
    for (enum remark kind = FIRST_UNCHECKED_REMARK; kind < REMARK_KINDS; kind++)
        if (remarks->subjects[kind].count > 0)
            return true;
    return false;
}

void remarks_free(struct remarks *remarks)
{
    for (size_t i = 0; i < REMARK_KINDS; i++)
        names_free(&remarks->subjects[i]);
}
