#include "file_rewrite.h"

#include "app/permissions.h"
#include "app/progress.h"
#include "base/paths.h"
#include "check_copy.h"
#include "gauge/gauge.h"
#include "write_copy.h"

static int write_and_check(struct survey *survey, const struct staged_file *output, uint64_t seed,
                           struct outcome *outcome)
{
    struct copy copy = {.survey = survey};
    int result = write_copy(&copy, output, outcome);
    structure_free(&copy);

    if (result == 0 && survey->options->verifies) {
        uint64_t begun_ns = gauge_tic();
        staged_file_start_storing(output);

        step_begin("verifying %s", survey->output);
        result = step_end(check_copy(survey, output->fd, seed, outcome));
        outcome->check_s = (double)gauge_toc(begun_ns) / NS_PER_S;
    }
    return result;
}

static int store(const struct survey *survey, const struct staged_file *output, const char *path,
                 struct outcome *outcome)
{
    struct stat status;
    if (fstat(output->fd, &status))
        return fail_errno("cannot write '%s'", survey->output);
    outcome->file_bytes = (uint64_t)status.st_size;

    struct permissions permissions;
    if (permissions_for_copy(&survey->watched.paths, path, &permissions) ||
        permissions_give(permissions, output->fd, survey->output))
        return -1;

    step_begin("storing %s", survey->output);
    return step_end(staged_file_store(output));
}

int rewrite_file(struct survey *survey, uint64_t seed, struct outcome *outcome)
{
    ARENA_SCOPE;
    uint64_t begun_ns = gauge_tic();

    /* A link is followed, so that the link itself stays. */
    struct stat status;
    bool is_link = lstat(survey->output, &status) == 0 && S_ISLNK(status.st_mode);
    const char *path = is_link ? path_resolved(survey->output) : survey->output;

    struct staged_file output;
    int result = staged_file_open(&output, path, true);
    if (result == 0)
        result = write_and_check(survey, &output, seed, outcome);
    if (result == 0)
        result = store(survey, &output, path, outcome);
    if (watched_files_check(&survey->watched) || result)
        result = -1;
    else
        result = staged_file_publish(&output, survey->options->force);
    staged_file_discard(&output);

    outcome->elapsed_s = (double)gauge_toc(begun_ns) / NS_PER_S;
    return result;
}
