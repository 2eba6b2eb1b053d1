/* Findings without a profile: from an audit, and from the model alone. */
#include "unit.h"

#include "advice/audit/audit.h"
#include "advice/diagnosis/diagnosis.h"

#include <math.h>
#include <string.h>

static const struct cache usual_cache = {USUAL_CACHE_BYTES, USUAL_SLOTS, USUAL_W0};

/* Two chunks of 4 MB, in a file. */
static struct dataset large_chunks(bool filtered)
{
    struct dataset dataset = dataset_plain();

    dataset.file = "a.h5";
    dataset.name = "/x";
    dataset.layout.shape = (struct shape){2, {100000, 80}};
    dataset_set_chunk(&dataset, &(struct shape){2, {100000, 40}});
    dataset.layout.filtered = filtered;
    return dataset;
}

static void judge_footprint(struct findings *findings, const struct dataset *dataset)
{
    struct footprint footprint = {.stored_bytes = layout_bytes(&dataset->layout), .chunks = 2};
    struct stored stored = {
        .dataset = dataset, .footprint = &footprint, .default_cache = usual_cache};

    assert_int_equal(audit_stored(findings, &stored), 0);
}

static void judge_reads(struct findings *findings, const struct dataset *dataset)
{
    struct pattern bands = {.shape = dataset->layout.shape, .window = {2, {10000, 80}}};
    struct pattern_source windows;
    struct stream stream = {
        .source = pattern_open(&windows, &bands), .typical = bands, .weight = 1};
    struct model_workload workload = {
        .setup = {.layout = dataset->layout, .cache = usual_cache, .stored.size_ratio = 1},
        .streams = &stream,
        .stream_count = 1,
        .memory_bytes = DEFAULT_MEMORY,
        .costs = &usual_costs,
    };

    struct tuning tuning;
    struct what_if what_if;
    assert_int_equal(tuning_search(&workload, &tuning), 0);
    assert_int_equal(what_if_try(&workload, &tuning, NULL, &what_if), 0);
    assert_int_equal(diagnose_model(dataset, &(struct program){0}, &what_if, findings), 0);
}

static void assert_both_find(bool filtered, const char *code)
{
    struct dataset dataset = large_chunks(filtered);
    struct findings findings = {0};

    judge_footprint(&findings, &dataset);
    judge_reads(&findings, &dataset);
    assert_int_equal(findings.count, 2);

    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        assert_string_equal(finding->code, code);
        assert_string_equal(finding->dataset, "/x");
        assert_true(finding->plan.sets_cache);
        assert_true(finding->plan.cache.bytes >= layout_chunk_bytes(&dataset.layout));

        struct label setting = label_format("rdcc_nbytes=%zu,", finding->plan.cache.bytes);
        assert_non_null(strstr(finding->fix, setting.text));
    }
    findings_free(&findings);
}

static void an_audit_and_the_model_give_one_dataset_one_code(void **state)
{
    assert_both_find(true, "chunk-exceeds-cache");
    assert_both_find(false, "cache-bypassed");
}

static void no_check_finds_fault_with_nothing(void **state)
{
    struct dataset dataset = dataset_plain();
    struct findings findings = {0};
    const struct stored kinds[] = {
        {.dataset = &dataset,
         .footprint = &(struct footprint){.chunks = 0},
         .default_cache = usual_cache},
        {.dataset = &dataset, .file_footprint = &(struct file_footprint){0}},
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_int_equal(audit_stored(&findings, &kinds[i]), 0);
    assert_int_equal(findings.count, 0);
}

static void judge_free_space(struct findings *findings, const char *file, uint64_t free_bytes)
{
    struct dataset whole = {.file = file};
    struct file_footprint footprint = {.file_bytes = 2 * free_bytes, .remainder_bytes = free_bytes};
    struct stored stored = {.dataset = &whole, .file_footprint = &footprint};

    assert_int_equal(audit_stored(findings, &stored), 0);
}

static void findings_sort_by_saving_and_otherwise_keep_their_order(void **state)
{
    static const char *const sorted_files[] = {"most", "first", "second", "a.h5"};
    struct dataset no_saving = large_chunks(true);
    struct findings findings = {0};

    judge_footprint(&findings, &no_saving);
    judge_free_space(&findings, "first", MIB);
    judge_free_space(&findings, "second", MIB);
    judge_free_space(&findings, "most", GIB);
    assert_int_equal(findings_rank(&findings, NAN), 0);

    assert_int_equal(findings.count, COUNT_OF(sorted_files));
    for (size_t i = 0; i < COUNT_OF(sorted_files); i++)
        assert_string_equal(findings.items[i].file, sorted_files[i]);
    findings_free(&findings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_audit_and_the_model_give_one_dataset_one_code),
        cmocka_unit_test(no_check_finds_fault_with_nothing),
        cmocka_unit_test(findings_sort_by_saving_and_otherwise_keep_their_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
