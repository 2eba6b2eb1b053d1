#include "app/sweep_json.h"

void put_sweep(json_t *object, enum key key, const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->count; i++)
        add_count(put_array(object, key), (uint64_t)sweep->values[i].number);
}
