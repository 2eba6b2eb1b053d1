#include "report/findings_json.h"

static void put_finding(json_t *object, const struct finding *finding, unsigned optional_keys)
{
    put_text(object, KEY_code, finding->code);
    put_text(object, KEY_dataset, finding->dataset);
    put_text(object, KEY_message, finding->message);
    put_text(object, KEY_fix, finding->fix);

    if (optional_keys & FINDINGS_WITH_FILE)
        put_text(object, KEY_file, finding->file);
    if (optional_keys & FINDINGS_WITH_SITE)
        put_text(object, KEY_site, finding->site);
    if (optional_keys & FINDINGS_WITH_SAVED_BYTES)
        put_count(object, KEY_saving_bytes, finding->saving_bytes);
    if (optional_keys & FINDINGS_WITH_SAVED_TIME) {
        put_real(object, KEY_saving_s, finding->saving_s);
        put_flag(object, KEY_minor, finding->is_minor);
    }

    if (finding->alike.label) {
        put_text(object, KEY_group, finding->alike.label);
        put_count(object, KEY_members, finding->alike.members);
    }
}

void report_add_findings(json_t *report, const struct findings *findings, unsigned optional_keys)
{
    json_t *list = put_array(report, KEY_findings);

    for (size_t i = 0; i < findings->count; i++)
        put_finding(add_object(list), &findings->items[i], optional_keys);
}
