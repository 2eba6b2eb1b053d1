#include "print.h"

#include "print_advice.h"
#include "print_codecs.h"
#include "report/show/show.h"

const char *chunk_subtitle(const json_t *report)
{
    const json_t *parameters = report_parameters(report);

    if (has_value(parameters, KEY_trace))
        return text_format("Accesses recorded in %s", text_safe(get_text(parameters, KEY_trace)));
    return text_join(text_safe(get_text(parameters, KEY_dataset)), ": ",
                     dataset_phrase(parameters));
}

static void print_classic(const json_t *report, FILE *out)
{
    double chunk_bytes = get_real(report_parameters(report), KEY_chunk_bytes);

    fputs("Test       CacheSz  ChunkSz    Effic\n"
          "--------- -------- -------- --------\n",
          out);
    EACH (row, report_rows(report))
        fprintf(out, "%-9s %8.0f %8.2f %8.2f\n", text_safe(get_text(row, KEY_name)),
                get_real(row, KEY_cache_bytes) / chunk_bytes, get_real(row, KEY_scale),
                get_real(row, KEY_efficiency));
}

static void print_heading(const json_t *report, FILE *out)
{
    bool is_modelled = get_flag(report_parameters(report), KEY_model);

    fprintf(out, "%s; %s HDF5 %s\n", chunk_subtitle(report),
            is_modelled ? "a model of" : "measured on",
            text_safe(get_text(report_environment(report), KEY_hdf5)));
}

static bool any_row_writes(const json_t *rows)
{
    EACH (row, rows)
        if (get_real(row, KEY_write_calls) > 0)
            return true;
    return false;
}

static void print_rows(const json_t *rows, const enum key *fields, FILE *out)
{
    struct key_list usual = {0};

    key_list_add(&usual,
                 KEYS(KEY_name, KEY_dataset, KEY_file, KEY_members, KEY_window, KEY_cache_bytes,
                      KEY_slots, KEY_w0, KEY_requested_bytes, KEY_read_bytes, KEY_read_calls));
    if (any_row_writes(rows))
        key_list_add(&usual, KEYS(KEY_written_bytes, KEY_write_calls));
    key_list_add(&usual, KEYS(KEY_efficiency, KEY_elapsed_s, KEY_hits, KEY_misses,
                              KEY_capacity_evictions, KEY_collision_evictions, KEY_ranks,
                              KEY_shared_chunks, KEY_slowest_rank, KEY_imbalance, KEY_skipped));

    table_print(rows, fields, usual.keys, ALL_ROWS, out);
}

static void print_ranks(const json_t *report, FILE *out)
{
    ranks_print(report,
                KEYS(KEY_name, KEY_window, KEY_cache_bytes, KEY_rank, KEY_host, KEY_read_bytes,
                     KEY_read_calls, KEY_elapsed_s, KEY_entry_bytes, KEY_capacity, KEY_entries,
                     KEY_spilled),
                out);
}

static bool found_nothing(const json_t *report)
{
    return get_flag(report_parameters(report), KEY_diagnosed) &&
           json_array_size(get_value(report, KEY_findings)) == 0;
}

void chunk_print(const json_t *report, const struct view *view, FILE *out)
{
    if (has_text(report_parameters(report), KEY_test, TEST_CODECS)) {
        print_codecs(report, view, out);
        return;
    }

    const enum key *fields = view->fields;
    if (!fields && has_text(report_parameters(report), KEY_test, TEST_CLASSIC)) {
        print_classic(report, out);
        return;
    }

    bool is_usual_table = !fields && json_array_size(report_rows(report)) > 0;
    if (is_usual_table)
        print_heading(report, out);

    bool folds = !view->is_full && has_text(report_parameters(report), KEY_test, TEST_TRACE);
    json_auto_t *rows = folds ? rows_fold(report_rows(report)) : json_incref(report_rows(report));
    print_rows(rows, fields, out);
    print_ranks(report, out);

    findings_print(report, view, USUAL_FINDINGS_SHOWN, out);
    if (get_value(report, KEY_advice))
        print_advice(report, out);
    else if (is_usual_table && found_nothing(report))
        fputs("\nNo findings: no other cache or chunk shape does much better.\n", out);
}
