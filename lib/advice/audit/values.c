/* The findings that come from a sample of a file's values. */
#include "advice/audit/internal.h"

#include <math.h>
#include <string.h>

#define NOTABLE_DOUBT 0.05 /* of the size after; twice that is still within a tenth */

/* Neither trips --strict. */
static struct finding for_group(struct finding finding, const struct shrink_group *group)
{
    finding.dataset = group->example.name;
    finding.is_warning = true;
    if (group->members > 1)
        finding.alike = (struct alike){group->label, group->members};
    return finding;
}

static const char *gains_phrase(const struct shrink_forecast *forecast)
{
    const char *text = "";

    for (size_t i = 0; i < FORECAST_GROUPS && forecast->groups[i].example.name; i++) {
        const struct shrink_group *group = &forecast->groups[i];
        const char *name = strstr(text, group->label) ? group->example.name : group->label;
        text = text_join(text, "; ",
                         text_format("%s from %s to %s with %s", name,
                                     label_bytes(group->bytes_before).text,
                                     label_bytes(group->bytes_after).text,
                                     filters_text(&group->example.filters)));
    }
    return text;
}

/* The bytes that are spared take as long as the added decoding at one speed of storage. */
static const char *reading_sentence(const struct shrink_forecast *forecast)
{
    double added_s = forecast->decode_s_after - forecast->decode_s_before;
    if (isnan(added_s))
        return "";

    const char *decoding =
        text_format("Readers would decode it at about %s on one core",
                    label_rate(forecast->plain_bytes / forecast->decode_s_after).text);
    if (added_s <= 0)
        return text_format(" %s, which is no slower than now.", decoding);
    return text_format(" %s, which adds %s to a whole read. So reads get slower from memory, and "
                       "quicker from storage that gives less than %s. To read a few values then "
                       "takes the decoding of every chunk that has one.",
                       decoding, label_seconds(added_s).text,
                       label_rate(forecast->filters_saved_bytes / added_s).text);
}

static int add_compressible(struct findings *findings, const struct sampled_file *sampled)
{
    const struct shrink_forecast *forecast = &sampled->forecast;
    double saved_bytes = forecast->filters_saved_bytes;
    if (!gate_passes_shrinking(saved_bytes, sampled->bytes_after + saved_bytes))
        return 0;

    const char *doubt = "";
    if (forecast->doubt_bytes > NOTABLE_DOUBT * sampled->bytes_after)
        doubt = text_format(", or perhaps as much as %s",
                            label_bytes(fmin((double)sampled->file_bytes,
                                             sampled->bytes_after + 2 * forecast->doubt_bytes))
                                .text);

    const char *untried = "";
    if (forecast->untried_bytes > NOTABLE_DOUBT * sampled->bytes_after)
        untried = text_format(" Another %s was not tried, and may shrink too.",
                              label_bytes(forecast->untried_bytes).text);

    struct finding finding =
        for_group(finding_about("compressible", sampled->whole), &forecast->groups[0]);
    finding.plan.shrinks = true;
    finding.saving_bytes = sampled->file_bytes - (uint64_t)sampled->bytes_after;
    finding.shared_bytes =
        finding.saving_bytes - min_u64(finding.saving_bytes, (uint64_t)saved_bytes);
    finding.message = text_format(
        "With lossless filters that every HDF5 has, the file would shrink from %s to about %s%s, "
        "by a sample of %s: %s.%s The rewrite takes about %s with its check, and also mends tiny "
        "or padded chunks and lost space.%s",
        label_bytes((double)sampled->file_bytes).text, label_bytes(sampled->bytes_after).text,
        doubt, label_bytes((double)sampled->sampled_bytes).text, gains_phrase(forecast), untried,
        label_seconds(sampled->rewrite_s).text, reading_sentence(forecast));
    return findings_add(findings, &finding, sampled->whole, &unknown_program);
}

double least_wide_bytes(uint64_t file_bytes)
{
    return fmax(LEAST_SHRUNK_BYTES, LEAST_SAVED_SHARE * (double)file_bytes);
}

/* The check goes over every value, as a sample did not. */
static const char *fix_narrow_type(const struct wide_type *wide)
{
    const struct datatype *type = &wide->narrow;
    bool is_float = type->type_class == TYPE_FLOAT;
    const char *name = text_format("%s%zu",
                                   is_float          ? "float"
                                   : type->is_signed ? "int"
                                                     : "uint",
                                   8 * type->bytes);

    struct wordings lines = {
        .fix = FIX_narrow_type,
        .in[INTERFACE_H5PY] = text_format(
            "narrow = values.astype(\"%s\")  # h5py: where it is written; store this\n"
            "assert (%s).all(), \"a value does not fit\"",
            name, is_float ? "(narrow == values) | (values != values)" : "narrow == values"),
        .otherwise = text_format("If all its values fit, create it as %s.", name),
    };
    return fix_worded(&lines, &wide->group.example, &unknown_program);
}

static int add_wide_type(struct findings *findings, const struct wide_type *wide,
                         const struct sampled_file *sampled)
{
    const struct shrink_group *group = &wide->group;
    const char *values = "have only single precision";
    if (wide->narrow.type_class == TYPE_INTEGER)
        values = text_format("are whole numbers from %.0f to %.0f", wide->least + 0.0, wide->most);

    struct finding finding = for_group(finding_about("wide-type", sampled->whole), group);
    finding.saving_bytes = finding.shared_bytes =
        (uint64_t)(group->bytes_before - group->bytes_after);
    finding.fix = fix_narrow_type(wide);
    finding.message = text_format(
        "It is stored as %s, but in a sample of %s all values%s %s. As %s it would take about %s, "
        "not %s. Only that sample was seen, so other values may not fit. Readers would notice "
        "another type, so h5rewrite leaves it%s.",
        datatype_name(&group->example.type).text, label_bytes((double)wide->sampled_bytes).text,
        wide->leaves_out_fill ? " but the fill value" : "", values,
        datatype_name(&wide->narrow).text, label_bytes(group->bytes_after).text,
        label_bytes(group->bytes_before).text,
        group->example.layout.filtered ? "" : "; filters would save much of the same bytes");
    return findings_add(findings, &finding, sampled->whole, &unknown_program);
}

int audit_values(struct findings *findings, const struct sampled_file *sampled)
{
    ARENA_SCOPE;
    const struct wide_types *wide_types = &sampled->wide_types;
    if (add_compressible(findings, sampled))
        return -1;

    for (size_t i = 0; i < wide_types->count; i++) {
        const struct shrink_group *group = &wide_types->items[i].group;
        double saved_bytes = group->bytes_before - group->bytes_after;
        if (gate_passes_shrinking(saved_bytes, group->bytes_before) &&
            gate_passes_bytes(saved_bytes, (double)sampled->file_bytes) &&
            add_wide_type(findings, &wide_types->items[i], sampled))
            return -1;
    }
    return 0;
}
