#include "h5gauge-report/page/internal.h"

static const char *headline(const json_t *comparison)
{
    double before_s = get_real(comparison, KEY_before_s);
    double after_s = get_real(comparison, KEY_after_s);
    const char *times =
        text_format("from %s to %s", label_seconds(before_s).text, label_seconds(after_s).text);

    if (get_flag(comparison, KEY_within_noise))
        return text_format("No clear change: %s", times);
    if (after_s < before_s)
        return text_format("%s times as fast: %s", label_factor(before_s / after_s).text, times);
    return text_format("%s times as slow: %s", label_factor(after_s / before_s).text, times);
}

static void write_gain(const json_t *after, const json_t *before, FILE *out)
{
    const json_t *comparison = get_value(after, KEY_comparison);

    html_element("h2", headline(comparison), out);
    if (report_has_storage(after))
        html_element("p", text_format("Both times are predicted, for %s.", storage_phrase(after)),
                     out);

    if (get_flag(comparison, KEY_within_noise))
        html_element("p",
                     "Two runs of one program can differ by as much. To settle it, run the old and "
                     "the new in turns five times: a real change shows in all five.",
                     out);
    else if (get_flag(comparison, KEY_may_be_page_cache))
        html_element("p class=\"warning\"",
                     "Most of that is file I/O, yet both runs made the same requests. Unless the "
                     "files have moved to other storage, one run found them in memory and the "
                     "other did not: profile the first again.",
                     out);

    if (get_real(comparison, KEY_regressions) > 0 && !get_flag(comparison, KEY_command_changed))
        html_element(
            "p class=\"warning\"",
            text_format("The counts and times in HDF5 show %s; the details list each change.",
                        changes_outcome(after)),
            out);

    EACH (title, get_value(comparison, KEY_cured))
        html_element("p", text_format("No longer found: %s.", as_text(title)), out);

    json_auto_t *new_findings = findings_not_in(after, before);
    EACH (finding, new_findings)
        html_element("p", text_format("Newly found: %s.", finding_title(finding)), out);
}

static const char *circumstances(const json_t *profile)
{
    return report_has_storage(profile) ? text_format("predicted for %s", storage_phrase(profile))
                                       : "as it was measured";
}

void program_change_write(json_t *after, const json_t *before, FILE *out)
{
    ARENA_SCOPE;
    bool saw_hdf5 = profile_saw_hdf5(before) && profile_saw_hdf5(after);

    if (!saw_hdf5) {
        html_element("h2", "No HDF5 call was seen in one of the runs, so this proves nothing", out);
    } else if (changes_find(after, before)) {
        html_element("h2", "These two runs cannot be compared", out);
        html_element("p",
                     text_format("The first is %s, and the second is %s.", circumstances(before),
                                 circumstances(after)),
                     out);
    } else if (get_flag(get_value(after, KEY_comparison), KEY_command_failed)) {
        html_element("h2", "The command failed in one of the runs, so this proves nothing", out);
    } else {
        write_gain(after, before, out);
    }
}
