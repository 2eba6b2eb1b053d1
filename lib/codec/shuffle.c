/* HDF5's shuffle filter. Its one parameter is the size of an element. */
#include "codec/codec.h"
#include "codec/transpose.h"

static void complete(struct parameters *parameters, const struct chunk_form *form)
{
    parameters_set(parameters, 0, form->element_bytes);
}

static bool handles(const struct filter *filter)
{
    return filter->parameter_count == 1 && filter->parameters[0] > 0;
}

static int encode(struct coding *coding)
{
    shuffle_bytes(coding->out, coding->in, coding->filter->parameters[0]);
    coding->result.size = coding->in.size;
    return 0;
}

static int decode(struct coding *coding)
{
    if (coding->in.size > coding->room)
        return fail("it holds %zu bytes, which is too many", coding->in.size);

    unshuffle_bytes(coding->out, coding->in, coding->filter->parameters[0]);
    coding->result.size = coding->in.size;
    return 0;
}

const struct codec_functions shuffle_functions = {
    .complete = complete,
    .handles = handles,
    .encode = encode,
    .decode = decode,
};
