#include "report/packed_rows.h"

#include "base/error.h"

#include <stdlib.h>

void packed_rows_add(json_t *rows, const json_t *row)
{
    char *text = json_dumps(row, SAVED_JSON_FLAGS);

    if (!text || json_array_append_new(rows, json_string_nocheck(text)))
        error_out_of_memory();
    free(text);
}

json_t *packed_rows_open(const json_t *rows, size_t count)
{
    json_t *opened = json_array();

    EACH (row, rows) {
        if (json_array_size(opened) >= count || !json_is_string(row))
            add_value(opened, row);
        else if (json_array_append_new(opened, json_loads(json_string_value(row), 0, NULL)))
            error_out_of_memory();
    }
    return opened;
}
