#include "h5prof/evidence/internal.h"

#include "app/output.h"
#include "h5prof/export/export.h"

#include <math.h>

/* A command may well start by removing its results' folder, where ours are to go too. */
static int restore_folders(const struct h5prof_options *options)
{
    const struct options *shared = options->shared;

    if (shared->plot && output_folder(shared->plot))
        return -1;
    if (output_restore_folder(options->trace) || output_restore_folder(options->timeline))
        return -1;
    return output_restore_folder(shared->save);
}

/* The files that the command used are known only now. */
static int protect_inputs(const struct profile *profile, const struct h5prof_options *options)
{
    for (size_t i = 0; i < profile->files.texts.count; i++)
        if (*profile->files.texts.texts[i] == '/')
            output_protect(profile->files.texts.texts[i]);
    return h5prof_check_outputs(options);
}

static bool cache_was_missed(const struct profiled_dataset *profiled,
                             const struct h5prof_options *options)
{
    /* HDF5 makes nothing of the size of a cache that is turned off. */
    if (options->cache_bytes == UNKNOWN || options->cache_bytes == 0 || options->slots == 0)
        return false;

    return profiled->chunked && profiled->conditions.cache.bytes != options->cache_bytes;
}

static void warn_of_datasets(struct h5prof_results *results, const struct h5prof_options *options)
{
    for (size_t i = 0; i < results->profile.dataset_count; i++) {
        ARENA_SCOPE;
        const struct profiled_dataset *profiled = &results->profile.datasets[i];
        const char *name = profiled_dataset_name(profiled);

        if (profiled->conditions.unwatched)
            messages_warn(&results->messages,
                          "the file driver of '%s' could not be watched, so what it moved is null, "
                          "and findings about its caches come from the model alone",
                          profiled->file.name);

        if (!profiled->conditions.inspected)
            messages_warn(&results->messages,
                          "'%s' could not be inspected, so it has no layout, trace or findings",
                          name);
        else if (cache_was_missed(profiled, options))
            messages_warn(&results->messages,
                          "--cache did not reach '%s', as can happen behind an external link",
                          name);
    }
}

static void note_what_is_missing(struct h5prof_results *results)
{
    struct messages *messages = &results->messages;

    bool saw_all_io = profile_saw_all_io(&results->profile);
    if (!saw_all_io)
        messages_warn(messages, "some I/O could not be seen, so its totals are null");

    if (saw_all_io && results->datasets.unassigned_bytes > 0)
        messages_note(messages,
                      "%s of raw data is in the totals but in no dataset's row: H5Ocopy moved it, "
                      "or one call moved it for several datasets (marked ~).",
                      label_bytes((double)results->datasets.unassigned_bytes).text);

    /* A warning would have given the reason. */
    if (results->profile.process_count == 0 && messages->warnings.count == 0)
        messages_note(messages,
                      "No HDF5 call was seen. The program may not have reached one, or may have "
                      "HDF5 linked statically (h5cc does that unless given -shlib), load it "
                      "through ctypes or RTLD_DEEPBIND, be setuid, or clear LD_PRELOAD.");
}

static void note_boost(struct h5prof_results *results)
{
    uint64_t reads = 0, boosted = 0, refetches = 0;
    for (size_t i = 0; i < results->profile.dataset_count; i++) {
        reads += results->profile.datasets[i].usage.reads;
        boosted += results->profile.datasets[i].usage.boosted_reads;
        refetches += results->profile.datasets[i].usage.boosted_refetches;
    }

    if (boosted > 0)
        messages_note(&results->messages,
                      "h5boost served %s of %s reads. Their filter time is what the reading thread "
                      "spent decoding or waiting, and HDF5's cache had no part in them.",
                      label_count((double)boosted).text, label_count((double)reads).text);
    if (refetches > 0)
        messages_note(
            &results->messages,
            "h5boost decoded chunks again %s times, for lack of room: raise its --memory.",
            label_count((double)refetches).text);
}

int results_gather(struct h5prof_results *results, const struct h5prof_options *options)
{
    struct profile *profile = &results->profile;
    struct messages *messages = &results->messages;

    if (profile_read(profile, results->run.folder, messages))
        return -1;
    if (restore_folders(options) || protect_inputs(profile, options))
        return -1;
    if (file_facts_add(profile) || table_indexes_mark(profile) || sharing_mark(profile))
        return -1;

    if (unseen_filters_estimate(profile) || dataset_totals_make(&results->datasets, profile))
        return -1;
    if (dataset_groups_make(&results->groups, profile, &results->datasets))
        return -1;

    if (storage_is_given(&options->storage.profile)) {
        if (storage_time_of(profile, results->run.elapsed_s, messages, &results->storage))
            return -1;
        results->run.elapsed_s = results->storage.predicted_s;
    }

    if (profile_divide_time(profile, results->run.elapsed_s))
        return -1;

    double threads_s = (double)time_parts_ns(&profile->time) / NS_PER_S;
    double ranks = fmax(1, (double)profile->ranks.count);
    results->whole_s = fmax(results->run.elapsed_s * ranks, profile->active_s);
    results->program_s = fmax((double)profile->between_ns / NS_PER_S, results->whole_s - threads_s);

    warn_of_datasets(results, options);
    note_what_is_missing(results);
    note_boost(results);

    /* The findings need a trace, whether or not the user wants one. */
    const char *trace = options->trace;
    if (!trace)
        trace = text_format("%s/trace", results->run.folder);
    if (export_records(profile, trace, options->timeline, messages))
        return -1;

    results->findings.rewrites.saved_result = options_saved_result(options->shared);
    struct profiled_run run = {
        .profile = profile,
        .groups = &results->groups,
        .trace_path = trace,
        .elapsed_s = results->run.elapsed_s,
        .storage = options->storage.profile,
        .command = options->shared->command,
        .seed = options->shared->seed,
    };
    int result = diagnose_run(&run, &results->findings, &results->verdict, messages);
    warn_of_newer_files(messages);
    profile_free_buckets(profile);
    return result;
}

void results_free(struct h5prof_results *results)
{
    messages_free(&results->messages);
    findings_free(&results->findings);
    dataset_groups_free(&results->groups);
    dataset_totals_free(&results->datasets);
    profile_free(&results->profile);
}
