#include "caption.h"

#include "report/show/show.h"

#include <string.h>

bool is_classic_report(const json_t *report)
{
    return has_text(report_parameters(report), KEY_test, TEST_CLASSIC);
}

static const char *user_dataset_phrase(const json_t *parameters)
{
    struct shape shape = get_shape(parameters, KEY_shape);
    struct shape part = get_shape(parameters, KEY_window);
    const char *which = shape_equal(&shape, &part)
                            ? ""
                            : text_format("its first %s, ", label_shape(&part, "x").text);

    return text_format("%s in %s (%s), %s%s stored in %s%s", get_text(parameters, KEY_dataset),
                       get_text(parameters, KEY_file), dataset_phrase(parameters), which,
                       label_bytes(get_real(parameters, KEY_logical_bytes)).text,
                       label_bytes(get_real(parameters, KEY_size_bytes)).text,
                       has_text(parameters, KEY_order, "random") ? ", random" : "");
}

static const char *device_test_phrase(const json_t *parameters)
{
    if (has_text(parameters, KEY_test, TEST_DATASET))
        return user_dataset_phrase(parameters);

    const char *size =
        text_format("%s, %s", label_bytes(get_real(parameters, KEY_size_bytes)).text,
                    has_text(parameters, KEY_order, "random") ? "random" : "sequential");

    /* The size says all that there is to say of one contiguous axis. */
    if (!has_value(parameters, KEY_chunk) && get_shape(parameters, KEY_shape).rank <= 1)
        return size;
    return text_join(size, ", ", dataset_phrase(parameters));
}

/* NULL if nothing was written. */
static const char *writes_phrase(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (!is_classic_report(report) && !strstr(get_text(parameters, KEY_op), "write"))
        return NULL;
    return get_flag(parameters, KEY_fresh) ? "writing a new file" : "overwriting";
}

const char *caption_of(const json_t *report)
{
    static const enum key flags[] = {KEY_direct, KEY_cold, KEY_sync, KEY_file_per_rank,
                                     KEY_collective};

    const json_t *parameters = report_parameters(report);
    const json_t *environment = report_environment(report);

    const char *phrase =
        is_classic_report(report) ? dataset_phrase(parameters) : device_test_phrase(parameters);
    if (writes_phrase(report))
        phrase = text_join(phrase, ", ", writes_phrase(report));
    if (has_value(parameters, KEY_ranks))
        phrase = text_format("%s, %.0f ranks, %s", phrase, get_real(parameters, KEY_ranks),
                             get_text(parameters, KEY_decomposition));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (get_flag(parameters, flags[i]))
            phrase = text_join(phrase, ", ", key_name(flags[i]));

    const char *file_system = "an unknown file system";
    if (has_value(environment, KEY_file_system))
        file_system = get_text(environment, KEY_file_system);

    return text_safe(text_format("%s; HDF5 %s (%s) on %s", phrase, get_text(environment, KEY_hdf5),
                                 get_text(parameters, KEY_driver), file_system));
}
