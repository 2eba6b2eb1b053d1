#include "report/dataset_json.h"

#include <string.h>

void put_dataset(json_t *object, const struct dataset *dataset)
{
    ARENA_SCOPE;

    put_shape(object, KEY_shape, &dataset->layout.shape);
    put_shape(object, KEY_chunk, &dataset->layout.chunk);
    put_text(object, KEY_type, datatype_name(&dataset->type).text);
    put_text(object, KEY_filter, filters_text(&dataset->filters));
}

const char *dataset_phrase(const json_t *object)
{
    struct shape shape = get_shape(object, KEY_shape);
    const char *phrase = text_join(label_shape(&shape, "x").text, " ", get_text(object, KEY_type));

    struct shape chunk = get_shape(object, KEY_chunk);
    if (chunk.rank == 1)
        phrase = text_format("%s in chunks of %s", phrase, label_shape(&chunk, "x").text);
    if (chunk.rank > 1)
        phrase = text_format("%s in %s chunks", phrase, label_shape(&chunk, "x").text);

    const char *filter = get_text(object, KEY_filter);
    if (*filter && strcmp(filter, "none") != 0)
        phrase = text_join(phrase, ", ", filter);
    return text_safe(phrase);
}
