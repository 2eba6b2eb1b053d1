/* Nothing marks a secret as one, so a word is shown only if we can tell what else it is. */
#include "h5gauge-report/page/internal.h"

#include "base/paths.h"

#include <string.h>

#define URL_MARK "://"
#define URL_ENDS " \t\n\"<>"
#define PUNCTUATION "'),.:;" /* of the sentence around a URL */

#define DIGITS "0123456789"
#define OPTION_CHARACTERS "abcdefghijklmnopqrstuvwxyz-_" DIGITS
#define MOST_SHOWN_DIGITS 3 /* as in a number of ranks */

static const char *const script_extensions[] = {".py", ".sh", ".R", ".jl", ".m", ".ipynb"};

static bool is_script(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(script_extensions); i++)
        if (has_extension(word, script_extensions[i]))
            return !strpbrk(word, " \t\n=:");
    return false;
}

/* Whether it is a small number, or names a script, a profiled program or one of its files. */
static bool is_harmless(const char *word, const json_t *profile)
{
    if (!*word || strstr(word, URL_MARK))
        return false;
    if (strlen(word) <= MOST_SHOWN_DIGITS && word[strspn(word, DIGITS)] == '\0')
        return true;

    return is_script(word) || rows_find(get_value(profile, KEY_files), KEY_file, word) ||
           (!strpbrk(word, " \t\n=") &&
            rows_find(get_value(profile, KEY_processes), KEY_name, path_name(word)));
}

/* A short option may have its value joined to it, as in -pPASSWORD. */
static size_t option_length(const char *word)
{
    if (word[0] != '-')
        return 0;

    size_t length = word[1] == '-' ? strspn(word, OPTION_CHARACTERS) : strnlen(word, 2);
    if (word[length] == '=')
        return length + 1;
    return word[length] == '\0' ? length : 0;
}

static const char *public_argument(const char *word, const json_t *profile)
{
    size_t length = option_length(word);

    if ((length > 0 && word[length] == '\0') || is_harmless(word + length, profile))
        return word;
    return text_format("%.*s" LEFT_OUT, (int)length, word);
}

static json_t *public_command(const json_t *profile)
{
    const json_t *words = get_value(report_parameters(profile), KEY_command);
    json_t *shown = json_array();
    bool follows_gap = false;

    for (size_t i = 0; i < json_array_size(words); i++) {
        ARENA_SCOPE;
        const char *word = as_text(json_array_get(words, i));
        if (i > 0)
            word = public_argument(word, profile);

        bool is_gap = strcmp(word, LEFT_OUT) == 0;
        if (!is_gap || !follows_gap)
            add_text(shown, word);
        follows_gap = is_gap;
    }
    return shown;
}

json_t *secrets_public_parameters(const json_t *report)
{
    json_t *parameters = json_copy(report_parameters(report));

    if (get_value(parameters, KEY_command)) {
        json_auto_t *command = public_command(report);
        put_value(parameters, KEY_command, command);
    }
    return parameters;
}

/* The command as a line for the shell, if some of its words must be left out; or NULL. */
static const char *secret_command(const json_t *report)
{
    json_auto_t *parameters = secrets_public_parameters(report);
    if (json_equal(parameters, report_parameters(report)))
        return NULL;

    const char *line = "";
    EACH (word, get_value(report_parameters(report), KEY_command))
        line = text_join(line, " ", text_shell(as_text(word)));
    return *line ? line : NULL;
}

const char *secrets_public_text(const char *text, const json_t *report)
{
    const char *command = secret_command(report), *done = "";

    for (const char *at; command && (at = strstr(text, command)); text = at + strlen(command))
        done = text_format("%s%.*sCOMMAND", done, (int)(at - text), text);
    return text_format("%s%s", done, text);
}

const char *secrets_public_fix(const json_t *finding, const json_t *report)
{
    const char *fix = get_text(finding, KEY_fix), *command = secret_command(report);

    /* A fix that offers h5boost has the command in it, if only in a spelling that we miss. */
    if (command && has_value(finding, KEY_boost_saving_s) && !strstr(fix, command))
        return "h5boost -- COMMAND";
    return secrets_public_text(fix, report);
}

/* `rest` is what follows the URL's scheme, up to its end. */
static const char *public_url_rest(const char *rest)
{
    const char *at = memrchr(rest, '@', strcspn(rest, "/?"));
    if (at)
        rest = text_format(LEFT_OUT "%s", at);

    const char *query = strchr(rest, '?');
    return query ? text_format("%.*s?" LEFT_OUT, (int)(query - rest), rest) : rest;
}

const char *secrets_public_urls(const char *text)
{
    const char *done = "";

    for (const char *mark = strstr(text, URL_MARK); mark; mark = strstr(text, URL_MARK)) {
        const char *rest = mark + strlen(URL_MARK);
        size_t length = strcspn(rest, URL_ENDS);
        while (length > 0 && strchr(PUNCTUATION, rest[length - 1]))
            length--;

        done = text_format("%s%.*s%s", done, (int)(rest - text), text,
                           public_url_rest(text_format("%.*s", (int)length, rest)));
        text = rest + length;
    }
    return *done ? text_format("%s%s", done, text) : text;
}
