#include "advice/replay.h"

#include "access/summary.h"

#include "base/error.h"

struct stored_chunks replay_stored(struct recording *recording)
{
    bool fresh = recording->dataset.flags & DATASET_FRESH, holed = recording->holes.count;
    return (struct stored_chunks){fresh   ? STORED_NONE
                                  : holed ? STORED_SOME
                                          : STORED_ALL,
                                  1,
                                  recording->dataset.share,
                                  holed ? recording_has_chunk : NULL,
                                  recording,
                                  true};
}

struct subject replay_subject(const struct recording *recording)
{
    const struct traced *dataset = &recording->dataset;
    return (struct subject){dataset->file,     dataset->name,
                            dataset->filter,   dataset->flags & DATASET_NETCDF,
                            recording->writes, dataset->flags & DATASET_FRESH,
                            .profiled = true};
}

int replay_part(struct recording *recording, uint64_t seed, struct stream *part)
{
    struct pattern patterns[1 + MAX_OTHER_LIKENESSES];
    int count = recording_patterns(recording, seed, patterns, COUNT_OF(patterns));
    if (count <= 0)
        return count < 0 ? -1 : fail("the trace has no access to '%s'", recording->dataset.name);
    *part = (struct stream){&recording->source, patterns[0], .weight = 1,
                            .other_count = (size_t)count - 1};
    for (size_t i = 0; i < part->other_count; i++)
        part->others[i] = patterns[i + 1];
    return 0;
}
