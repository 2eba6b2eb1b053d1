/* A trace's recording as input for the model. What these give points to the recording. */
#ifndef MODEL_RECORDED_H
#define MODEL_RECORDED_H

#include "access/trace.h"
#include "model/prediction.h"

/* The layout, the cache, the HDF5 and the stored chunks that the program had. */
struct model_setup recorded_setup(struct recording *recording);

/* Recorded accesses, and the patterns that they are most like. Fails if there are none. */
int recorded_stream(struct source *source, const struct dataset *dataset, uint64_t seed,
                    struct stream *stream);

#endif
