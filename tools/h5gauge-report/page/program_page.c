#include "h5gauge-report/page/internal.h"

#include "report/compare/compare.h"

#define MOST_TITLE_WORDS 12

/* The details have all of a long one. */
static const char *command_title(const struct program_results *run)
{
    json_auto_t *parameters = secrets_public_parameters(run->profile);
    const json_t *words = get_value(parameters, KEY_command);
    size_t count = json_array_size(words);
    const char *title = "";

    for (size_t i = 0; i < min_u64(count, MOST_TITLE_WORDS); i++)
        title = text_format("%s%s%s", title, i > 0 ? " " : "",
                            text_shell(as_text(json_array_get(words, i))));
    return count > MOST_TITLE_WORDS ? text_format("%s ...", title) : title;
}

static void write_top(const struct program_results *run, FILE *out)
{
    const char *hdf5 = get_text(report_environment(run->profile), KEY_hdf5);
    const char *line = text_format("h5gauge report; %s", get_text(run->profile, KEY_date));

    frame_begin(text_format("h5gauge: %s", command_title(run)), out);
    html_element("p class=\"quiet\"", *hdf5 ? text_format("%s; HDF5 %s", line, hdf5) : line, out);
    html_element("h1", command_title(run), out);
}

static void write_failure(const json_t *summary, FILE *out)
{
    const char *end = NULL;
    if (has_value(summary, KEY_signal))
        end = text_format("was killed by signal %.0f", get_real(summary, KEY_signal));
    else if (get_real(summary, KEY_exit_status) > 0)
        end = text_format("failed, with status %.0f", get_real(summary, KEY_exit_status));

    if (end)
        html_element("p class=\"warning\"",
                     text_format("The command %s. This page is about the part that ran.", end),
                     out);
}

/* A profile from 1.0.0 has no verdict. */
static void write_verdict(const struct program_results *run, const char *heading_tag, FILE *out)
{
    const json_t *summary = program_summary(run);
    const char *headline = limit_headline(run);

    if (headline)
        html_element(heading_tag, headline, out);
    write_failure(summary, out);
    if (has_value(summary, KEY_storage))
        html_element("p", storage_sentence(run->profile), out);
    html_element("p",
                 has_value(summary, KEY_verdict)
                     ? secrets_public_text(get_text(summary, KEY_verdict), run->profile)
                     : answers_share_in_hdf5(summary),
                 out);
}

static void write_cautions(const struct program_results *run, FILE *out)
{
    struct names cautions = {0};

    cautions_add(&cautions, run->profile);
    cautions_add(&cautions, run->audit);
    section_cautions(&cautions, out);
    names_free(&cautions);

    EACH (note, get_value(run->profile, KEY_notes))
        html_element("p", as_text(note), out);
}

static void write_time(const struct program_results *runs, size_t run_count, FILE *out)
{
    const struct program_results *latest = &runs[run_count - 1];
    const json_t *profiles[MAX_SETS] = {runs[0].profile, latest->profile};
    const char *titles[MAX_SETS] = {"Before", "After"};
    if (commands_differ(profiles[0], profiles[1])) {
        titles[0] = text_format("Before: %s", command_title(&runs[0]));
        titles[1] = text_format("After: %s", command_title(latest));
    }

    fputs("<h2 id=\"Time\">Where the time went</h2>\n", out);
    time_bars_of_runs(profiles, run_count > 1 ? titles : NULL, run_count, out);

    if (time_parts_overlap(program_summary(&runs[0])) ||
        time_parts_overlap(program_summary(latest)))
        html_element("p class=\"quiet\"",
                     "The parts add up to more than the run, since they are summed over threads "
                     "and processes that worked side by side.",
                     out);
}

static bool plans_for_several_files(const json_t *profile)
{
    const json_t *plan = get_value(profile, KEY_plan);

    EACH (entry, plan)
        if (!has_text(entry, KEY_file, get_text(json_array_get(plan, 0), KEY_file)))
            return true;
    return false;
}

static void write_findings(const struct program_results *run, FILE *out)
{
    json_auto_t *findings = findings_fold(run->profile);

    section_findings(findings, run->profile, out);
    if (json_array_size(findings) == 0)
        fputs("<p>None.</p>\n", out);
    else if (run->is_temporary && plans_for_several_files(run->profile))
        fputs("<p>One command can rewrite all the files, from the saved result. Where h5prof takes "
              "--save for that, give h5gauge-report --results DIR instead.</p>\n",
              out);
}

static void write_audit(const struct program_results *run, FILE *out)
{
    json_auto_t *findings = findings_not_in(run->audit, run->profile);
    size_t count = json_array_size(findings);
    size_t audited = json_array_size(get_value(run->audit, KEY_files));
    double used = get_real(program_summary(run), KEY_file_count);

    html_fold(count == 0 ? "The audit of its files"
                         : text_format("The audit of its files, with %zu further finding%s", count,
                                       count == 1 ? "" : "s"),
              out);
    if (used > (double)audited)
        html_element("p",
                     text_format("Of the %s files that it used, these are the slowest that still "
                                 "exist.",
                                 label_count(used).text),
                     out);

    fputs("<ul>\n", out);
    answers_write(run->audit, out);
    fputs("</ul>\n", out);
    size_bars_write(run->audit, out);
    if (count > 0)
        html_element("p",
                     "The next findings go by the files alone. They may save space or help other "
                     "programs, but were not seen to slow this one.",
                     out);
    section_findings(findings, run->audit, out);
    section_tables(run->audit, out);
    html_end_fold(out);
}

static void write_details(const struct program_results *run, FILE *out)
{
    if (run->audit)
        write_audit(run, out);
    else if (get_real(program_summary(run), KEY_file_count) > 0)
        html_element("p",
                     "No file was audited. That takes h5gauge-report -- COMMAND, and files that "
                     "are still at the paths by which HDF5 opened them.",
                     out);

    for (size_t i = 0; i < run->storage_count; i++) {
        const json_t *test = run->storage_tests[i];

        html_fold(text_format("The test of the storage of %s",
                              get_text(get_value(test, KEY_storage), KEY_path)),
                  out);
        section_tables(test, out);
        html_end_fold(out);
    }

    html_fold("Its lines, datasets and HDF5 functions", out);
    section_tables(run->profile, out);
    html_end_fold(out);
    section_environment(run->profile, out);
}

static void write_earlier_run(const struct program_results *before, const json_t *after, FILE *out)
{
    html_fold("The run before: its verdict, findings and details", out);
    write_verdict(before, "h3", out);
    write_cautions(before, out);
    write_findings(before, out);
    write_details(before, out);
    html_end_fold(out);

    if (!has_value(after, KEY_comparison))
        return;
    html_fold("Each change from before to after", out);
    changes_write(after, out);
    html_end_fold(out);
}

void program_page_write(const struct program_results *runs, size_t run_count, FILE *out)
{
    ARENA_SCOPE;
    const struct program_results *latest = &runs[run_count - 1];
    bool compares = run_count > 1;

    write_top(latest, out);
    fputs("<div class=\"verdict\" id=\"Verdict\">\n", out);
    if (compares)
        program_change_write(latest->profile, runs[0].profile, out);
    else
        write_verdict(latest, "h2", out);
    fputs("</div>\n", out);
    write_cautions(latest, out);

    /* With no HDF5 call, there is nothing to divide the time among. */
    bool saw_hdf5 = profile_saw_hdf5(latest->profile);
    if (saw_hdf5 || compares)
        write_time(runs, run_count, out);
    if (compares) {
        fputs("<h2 id=\"After\">After the change</h2>\n", out);
        write_verdict(latest, "h3", out);
    }

    if (saw_hdf5) {
        fprintf(out, "<h2 id=\"Findings\">%s</h2>\n", compares ? "Findings now" : "Findings");
        write_findings(latest, out);
    }
    if (profile_has_time_parts(latest->profile)) {
        fputs("<h2 id=\"Limit\">Disk, codec, metadata or code?</h2>\n", out);
        limit_cards_write(latest, out);
        time_bars_of_places(latest->profile, out);
    }

    fputs("<h2 id=\"Details\">Details</h2>\n", out);
    write_details(latest, out);
    if (compares)
        write_earlier_run(&runs[0], latest->profile, out);
    frame_end(out);
}
