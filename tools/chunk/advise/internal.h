/* What the files of this stage share. */
#ifndef CHUNK_ADVISE_INTERNAL_H
#define CHUNK_ADVISE_INTERNAL_H

#include "chunk/advise/advise.h"
#include "rewrite/sample.h"

/* --- All the requests that a stream makes of storage: for its chunks, and to open the file, find
 * the dataset and read its chunk index. */

struct storage_study {
    struct chunk_workload *workload;
    const struct costs *costs;
    struct file_contents contents;
    struct request_count opening; /* of the file and the dataset */
    bool may_page;                /* pages are modelled only for one session of reads */
};

int storage_study_start(struct storage_study *study, struct chunk_workload *workload,
                        const struct costs *costs);

/* The pages that a file with those chunks could have, within the memory that the cache leaves. */
struct pagings storage_study_pagings(const struct storage_study *study,
                                     const struct prediction *prediction);

struct storage_forecast {
    double requests, metadata_requests; /* the first includes the second */
    double seconds;                     /* all that it takes there; infinite if that is not known */
};

/* Fills one forecast for a reader with no page buffer, and then one for each paging. `traffic` is
 * that of the source with that setup. */
int storage_forecast(const struct storage_study *study, const struct model_setup *setup,
                     struct source *source, const struct traffic *traffic,
                     const struct pagings *pagings, struct storage_forecast *forecasts);

/* --- The trials of a study's codecs, within its time. */

/* Gives each row its figures or a reason to skip it, and chooses among them. The present row keeps
 * its size. The study began at that gauge_tic. */
int try_codecs(struct codec_study *study, const struct sample *sample, uint64_t begun_ns);

#endif
