#include "h5gauge-report/page/internal.h"

#include "report/compare/compare.h"

#include <stdlib.h>
#include <string.h>

#define FINDINGS_SHOWN 20
#define CAUTIONS_SHOWN 6

/* Of all the tools. A table has those that its rows have. */
static const enum key *const table_fields =
    KEYS(KEY_name, KEY_file, KEY_dataset, KEY_members, KEY_index, KEY_window, KEY_request_bytes,
         KEY_depth, KEY_cache_bytes, KEY_chunks, KEY_bytes_per_s, KEY_run_rsd, KEY_ratio, KEY_opens,
         KEY_calls, KEY_total_s, KEY_self_s, KEY_requested_bytes, KEY_read_bytes, KEY_read_calls,
         KEY_written_bytes, KEY_write_calls, KEY_efficiency, KEY_logical_bytes, KEY_stored_bytes,
         KEY_index_bytes, KEY_padding_bytes, KEY_bytes_per_chunk, KEY_elapsed_s, KEY_median_s,
         KEY_p99_s, KEY_path, KEY_skipped, KEY_error);

static void write_fix(const char *title, const char *fix, FILE *out)
{
    for (struct fix_block block; fix_next_block(&fix, &block); title = "And") {
        html_element("p class=\"quiet\"", text_format("%s %s:", title, fix_block_title(&block)),
                     out);
        html_element("pre", block.lines, out);
    }
}

static void write_finding(const json_t *finding, size_t place, const json_t *report, FILE *out)
{
    ARENA_SCOPE;
    const char *gain = finding_place_and_gain(finding, report);

    fputs("<div class=\"finding\">\n", out);
    html_element("h3", text_format("%zu. %s", place, finding_title(finding)), out);
    if (*gain)
        html_element("strong", gain, out);
    if (has_value(finding, KEY_source))
        html_element("pre", get_text(finding, KEY_source), out);
    if (*callers_sentence(finding))
        html_element("p", callers_sentence(finding), out);
    html_element("p", secrets_public_text(get_text(finding, KEY_message), report), out);

    write_fix(finding_has_cure(finding) ? "The fix," : "What to try,",
              secrets_public_fix(finding, report), out);

    EACH (other, get_value(finding, KEY_alternatives)) {
        fputs("<details>\n", out);
        html_element("summary", alternative_title(other), out);
        html_element("p", secrets_public_text(get_text(other, KEY_message), report), out);
        write_fix("The fix,", secrets_public_fix(other, report), out);
        fputs("</details>\n", out);
    }
    fputs("</div>\n", out);
}

void section_findings(const json_t *findings, const json_t *report, FILE *out)
{
    size_t count = json_array_size(findings);

    for (size_t i = 0; i < min_u64(count, FINDINGS_SHOWN); i++)
        write_finding(json_array_get(findings, i), i + 1, report, out);
    if (count > FINDINGS_SHOWN)
        fprintf(out, "<p>The saved result has all %zu findings.</p>\n", count);
}

void section_tables(const json_t *report, FILE *out)
{
    const json_t *parameters = report_parameters(report);
    bool names_datasets =
        has_text(parameters, KEY_test, TEST_AUDIT) || has_text(parameters, KEY_test, TEST_TRACE);

    json_auto_t *rows =
        names_datasets ? rows_fold(report_rows(report)) : json_incref(report_rows(report));
    json_auto_t *datasets = rows_fold(get_value(report, KEY_datasets));

    html_table(get_value(report, KEY_sites),
               KEYS(KEY_site, KEY_calls,
                    site_time_key(json_array_get(get_value(report, KEY_sites), 0)), KEY_wrapper_s),
               out);
    html_table(datasets, table_fields, out);
    html_table(rows, table_fields, out);
    EACH (note, get_value(report, KEY_notes))
        html_element("p class=\"quiet\"", as_text(note), out);
}

void section_environment(const json_t *report, FILE *out)
{
    ARENA_SCOPE;
    json_t *environment = report_environment(report);
    json_auto_t *parameters = secrets_public_parameters(report);

    html_fold(text_format("HDF5 %s; %s; %s; %s; h5gauge %s; %s", get_text(environment, KEY_hdf5),
                          get_text(environment, KEY_file_system), get_text(environment, KEY_cpu),
                          get_text(environment, KEY_kernel), get_text(report, KEY_version),
                          get_text(report, KEY_date)),
              out);
    html_pairs(environment, out);
    html_pairs(parameters, out);
    html_end_fold(out);
}

static bool is_about_noise(const json_t *warning, const json_t *report)
{
    EACH (noise, get_value(report, KEY_noise_warnings))
        if (json_equal(noise, warning))
            return true;
    return false;
}

void cautions_add(struct names *cautions, const json_t *report)
{
    ARENA_SCOPE;

    /* iopipe's name its options, which are not this tool's. */
    const char *source = has_text(report, KEY_tool, "iopipe") ? " from iopipe" : "";
    EACH (warning, get_value(report, KEY_warnings))
        if (!is_about_noise(warning, report))
            (void)names_add(cautions, text_format("Warning%s: %s.", source, as_text(warning)));
}

void section_cautions(const struct names *cautions, FILE *out)
{
    for (size_t i = 0; i < cautions->count; i++) {
        if (i == CAUTIONS_SHOWN)
            html_fold("More warnings", out);
        html_element("p class=\"warning\"", cautions->texts[i], out);
    }
    if (cautions->count > CAUTIONS_SHOWN)
        html_end_fold(out);
}

const char *changes_find(json_t *after, const json_t *before)
{
    if (!has_text(after, KEY_tool, get_text(before, KEY_tool)))
        return "Not compared: they are of different tools";
    if (comparison_add(after, before, DEFAULT_THRESHOLD_PERCENT, false) >= 0)
        return NULL;

    const char *obstacle = text_format("Not compared: %s", error_message());
    error_clear();
    return obstacle;
}

const char *changes_outcome(const json_t *after)
{
    const json_t *comparison = get_value(after, KEY_comparison);
    double regressions = get_real(comparison, KEY_regressions);

    if (regressions > 0)
        return text_format("%.0f regression%s", regressions, regressions == 1 ? "" : "s");
    return get_real(comparison, KEY_inconclusive) > 0 ? "inconclusive" : "no regression";
}

void changes_write(const json_t *after, FILE *out)
{
    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory) {
        error_out_of_memory();
        return;
    }

    comparison_print(after, memory);
    if (fclose(memory) || !text)
        error_out_of_memory();
    else
        html_element("pre", text + strspn(text, "\n"), out);
    free(text);
}
