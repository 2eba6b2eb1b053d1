#include "h5gauge-report/run/internal.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_NOT_RUN 127 /* as in a shell */
#define FIRST_CAPACITY 32  /* words */

void command_add(struct command *command, const char *word)
{
    if (command->count + 1 >= command->capacity) {
        size_t capacity = max_u64(FIRST_CAPACITY, 2 * command->capacity);
        const char **words = arena_new(arena_current(), capacity, sizeof *words);
        if (!words)
            return;

        for (size_t i = 0; i < command->count; i++)
            words[i] = command->words[i];
        command->words = words;
        command->capacity = capacity;
    }
    command->words[command->count++] = word;
}

void command_add_all(struct command *command, const char *const *words)
{
    for (; *words; words++)
        command_add(command, *words);
}

struct command command_of_tool(const char *tool)
{
    const char *bin = system_own_folder();
    struct command command = {0};

    command_add(&command, bin ? text_format("%s/%s", bin, tool) : "");
    return command;
}

/* Returns -1 with errno set. */
static int prepare_child(const char *log_path)
{
    int null = open("/dev/null", O_RDWR);
    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (null < 0 || log < 0)
        return -1;

    if (dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0)
        return -1;
    if (dup2(log, STDERR_FILENO) < 0)
        return -1;

    /* If we are stopped, so is it, and removes its own scratch files. */
    return prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static _Noreturn void exec_child(const char *const *words, const char *log_path)
{
    if (prepare_child(log_path) == 0)
        execvp(words[0], (char *const *)words);

    dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(STATUS_NOT_RUN);
}

int command_run(const char *const *words, const char *scratch_folder)
{
    ARENA_SCOPE;
    const char *log_path = text_format("%s/log", scratch_folder);

    /* After a failed allocation, some of the words may be missing. */
    if (error_status())
        return -1;

    pid_t child = fork();
    if (child == 0)
        exec_child(words, log_path);

    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return fail_errno("cannot run %s", words[0]);
    if (status == 0)
        return 0;

    const char *first_line = system_field(log_path, "");
    if (first_line && *first_line)
        return fail("%s", first_line);
    return fail("%s failed", words[0]);
}
