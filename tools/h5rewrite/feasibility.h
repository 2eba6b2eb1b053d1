/* What would stop a rewrite half-way, found before it starts. */
#ifndef H5REWRITE_FEASIBILITY_H
#define H5REWRITE_FEASIBILITY_H

#include "survey.h"

/* Of one file. */
struct space_needs {
    uint64_t least_output_bytes; /* leaving out what is still to be compressed */
    uint64_t scratch_bytes;
};

/* Once its change and transfer are decided. Sets its stored bytes, and adds to the needs. */
int check_feasible(struct survey *survey, struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct space_needs *needs);

/* For an unchanged dataset whose chunks turn out not to suit its copy. */
int check_encoding_anew(struct survey *survey, const struct store *source);

/* `purpose` is what needs it. */
int refuse_missing_plugin(const struct filters *filters, const char *purpose);

int check_space(const struct survey *survey, const struct space_needs *needs);

/* Where the file's scratch space goes, in the current arena. */
const char *scratch_folder_for(const struct survey *survey);

#endif
