/* What there is to say of one copy, beyond its figures. Some remarks name a thing that could not be
 * checked, and a copy that has any of those is not called verified. */
#ifndef H5REWRITE_REMARKS_H
#define H5REWRITE_REMARKS_H

#include "base/messages.h"

enum remark {
    REMARK_UNLINKED,
    REMARK_RENAMED,
    REMARK_OTHER_FILE,
    REMARK_RAW_FILE,
    REMARK_MISSING_ALIKE,
    REMARK_FILLED,

    FIRST_UNCHECKED_REMARK,
    REMARK_MISSING = FIRST_UNCHECKED_REMARK,
    REMARK_UNREADABLE_FILE,
    REMARK_UNREADABLE_OBJECT,
    REMARK_DROPPED,
    REMARK_UNCHECKED_PLUGIN,
    REMARK_BEING_WRITTEN,
    REMARK_KINDS,
};

/* A zeroed one is empty. */
struct remarks {
    struct names subjects[REMARK_KINDS];
};

/* A failed allocation is recorded, so callers need not check. */
void remarks_add(struct remarks *remarks, enum remark kind, const char *subject);

/* Says the others as notes. */
void remarks_note(const struct remarks *remarks, const char *output, struct messages *messages);

/* A sentence in the current arena, or NULL if there is no remark of that kind. */
const char *remark_text(const struct remarks *remarks, enum remark kind);

bool remarks_leave_doubt(const struct remarks *remarks);

void remarks_free(struct remarks *remarks);

#endif
