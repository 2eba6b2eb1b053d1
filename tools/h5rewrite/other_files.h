/* The other files that an input names: what its copy calls them, and whether that will do. */
#ifndef H5REWRITE_OTHER_FILES_H
#define H5REWRITE_OTHER_FILES_H

#include "leads.h"

/* A name that leads to an input of this run must lead to that one's copy, and is changed if it
 * would not. Texts lie in the current arena. */
struct link link_in_copy(const struct survey *survey, const struct link *link);
int rename_sources(const struct survey *survey, hid_t original, hid_t creation);

/* These add the leads that the copy will have: those of the input's links, and those of a virtual
 * dataset or one in external storage. */
int survey_links(struct survey *survey, struct leads *leads);
int survey_sources(struct survey *survey, const struct surveyed_dataset *surveyed,
                   const struct dataset *dataset, hid_t id, struct leads *leads);

/* Makes it the lead of the raw file with that number, with texts in the current arena. */
int raw_file_read(hid_t creation, unsigned number, struct lead *lead);

#endif
