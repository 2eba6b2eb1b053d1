#ifndef H5PROF_OUTPUT_INTERNAL_H
#define H5PROF_OUTPUT_INTERNAL_H

#include "h5prof/output/output.h"

/* --- usage_json.c: the figures that the summary, the processes and the datasets have in common. */

/* What stands for I/O that could not be seen. */
extern const struct file_io unknown_io;

void put_seconds(json_t *object, enum key key, uint64_t ns);
void put_raw_io(json_t *object, const struct file_io *io);
void put_cache(json_t *object, const struct cache *cache);

/* Puts the object "time", and gives it. */
json_t *put_time(json_t *object, const struct time_parts *time, bool filters_are_estimated);

/* Puts the object "elapsed_parts", and gives it. */
json_t *put_elapsed_parts(json_t *object, const struct elapsed_parts *parts,
                          const struct profile *profile, bool filters_are_estimated);

/* Puts the seconds under `key`, and those of the wrapper. */
void put_clock_time(json_t *row, enum key key, const struct elapsed_parts *parts,
                    const struct profile *profile);

/* --- datasets_json.c, with their groups; and files_json.c. */

void report_add_datasets(json_t *report, const struct h5prof_results *results);

/* Adds "files", those whose I/O took longest first, and their number to the summary. */
void report_add_files(json_t *report, const struct profile *profile);

void put_sites(json_t *rows, const struct profile *profile, double whole_s);

/* Once the report has both: gives each finding its site's source and callers. */
void put_sources_of_findings(json_t *report);

#endif
