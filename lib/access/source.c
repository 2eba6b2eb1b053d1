/* Lines, tokens and statements. */
#include "access/source.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "base/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STATEMENT_BYTES 1000
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define DECIMAL 10
#define TRIPLE 3 /* quotes */

static unsigned place_line(const char *place)
{
    const char *colon = place ? strrchr(place, ':') : NULL;

    if (!colon || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    return (unsigned)strtoul(colon + 1, NULL, DECIMAL);
}

const char *place_path(const char *place)
{
    return place_line(place) ? text_format("%.*s", (int)(strrchr(place, ':') - place), place)
                             : NULL;
}

const struct source_file *source_file_at(const struct source_files *files, const char *place)
{
    const char *path = files ? place_path(place) : NULL;

    for (size_t i = 0; path && i < files->count; i++)
        if (strcmp(files->items[i].path, path) == 0)
            return &files->items[i];
    return NULL;
}

/* Results are saved and passed around. */
static const char *if_fit_to_show(const char *text)
{
    static const char *const marks[] = {"://", "secret", "passw", "token", "credential", "_key"};

    for (size_t i = 0; i < COUNT_OF(marks) && strpbrk(text, "\"'"); i++)
        if (strcasestr(text, marks[i]))
            return NULL;
    return *text && strlen(text) <= MOST_STATEMENT_BYTES ? text : NULL;
}

/* Accepts NULL, and gives it if there is no such line. */
static const char *line_start(const struct source_file *file, unsigned line)
{
    const char *at = file ? file->text : NULL;

    for (; at && line > 1; line--)
        if ((at = strchr(at, '\n')))
            at++;
    return at;
}

const char *source_line(const struct source_files *files, const char *place)
{
    const char *at = line_start(source_file_at(files, place), place_line(place));
    if (!at)
        return NULL;

    at += strspn(at, " \t");
    return if_fit_to_show(text_format("%.*s", (int)strcspn(at, "\r\n"), at));
}

bool is_name_start(char character)
{
    return isalpha((unsigned char)character) || character == '_' || !isascii(character);
}

static bool starts_comment(const char *at, enum language language)
{
    if (language == LANGUAGE_C)
        return at[0] == '/' && (at[1] == '/' || at[1] == '*');
    return *at == (language == LANGUAGE_PYTHON ? '#' : '!');
}

static const char *string_end(const char *start, enum language language)
{
    bool is_long = language == LANGUAGE_PYTHON && start[1] == *start && start[2] == *start;
    size_t quotes = is_long ? TRIPLE : 1;
    const char *at = start + quotes;

    for (; *at && (is_long || *at != '\n'); at++) {
        if (strncmp(at, start, quotes) == 0)
            return at + quotes;
        if (*at == '\\' && at[1] && language != LANGUAGE_FORTRAN)
            at++;
    }
    return at;
}

const char *token_end(const char *at, enum language language)
{
    if (*at == '"' || *at == '\'')
        return string_end(at, language);

    if (starts_comment(at, language)) {
        const char *end = *at == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        return end ? end + 2 : at + strcspn(at, "\n");
    }

    const char *end = at;
    while (is_name_start(*end) || isdigit((unsigned char)*end))
        end++;
    return end > at ? end : at + 1;
}

bool is_plain_name(const char *text, bool may_be_member)
{
    if (text && may_be_member && strncmp(text, "self.", strlen("self.")) == 0)
        text += strlen("self.");
    return text && is_name_start(*text) && !*token_end(text, LANGUAGE_C);
}

const char *find_name_in(const char *code, const char *name, enum language language)
{
    for (const char *at = code, *end; *at; at = end) {
        end = token_end(at, language);
        if ((size_t)(end - at) == strlen(name) && strncmp(at, name, strlen(name)) == 0 &&
            (at == code || at[-1] != '.'))
            return at;
    }
    return NULL;
}

/* A place in a file, between two statements. */
struct reader {
    const struct source_file *file;
    enum language language;
    const char *at;
    unsigned line;
};

/* A statement, while it is put on one line. */
struct joined {
    char text[MOST_STATEMENT_BYTES + 1];
    size_t length;
    bool is_lost; /* it is too long, or a string in it has several lines */
};

static void join(struct joined *joined, const char *at, const char *end)
{
    size_t length = (size_t)(end - at);
    if (isspace((unsigned char)*at)) {
        if (joined->length == 0 || strchr(" ([{", joined->text[joined->length - 1]))
            return;
        at = " ";
    }

    joined->is_lost |= joined->length + length > MOST_STATEMENT_BYTES || memchr(at, '\n', length);
    if (joined->is_lost)
        return;

    memcpy(joined->text + joined->length, at, length);
    joined->length += length;
}

static struct statement next_statement(struct reader *reader, struct joined *joined)
{
    struct statement statement = {NULL, reader->file, reader->line, 0, reader->language};
    bool is_python = reader->language == LANGUAGE_PYTHON, continues = false;
    char continuation = reader->language == LANGUAGE_FORTRAN ? '&' : '\\';
    int depth = 0;
    joined->length = 0;
    joined->is_lost = false;

    for (const char *at = reader->at; *at && (*at != '\n' || depth > 0 || continues);
         at = reader->at) {
        reader->at = token_end(at, reader->language);
        for (const char *each = at; each < reader->at; each++)
            reader->line += *each == '\n';

        depth += strchr(is_python ? "([{" : "([", *at) != NULL;
        depth -= strchr(is_python ? ")]}" : ")]", *at) != NULL;
        if (starts_comment(at, reader->language))
            continue;

        if (*at == '\n' || !isspace((unsigned char)*at))
            continues = *at == continuation;
        if (*at != continuation)
            join(joined, at, reader->at);
    }

    statement.last_line = reader->line++;
    reader->at += *reader->at == '\n';
    joined->length -= joined->length > 0 && joined->text[joined->length - 1] == ' ';
    joined->text[joined->is_lost ? 0 : joined->length] = '\0';
    return statement;
}

struct statement statement_at(const struct source_files *files, const char *place,
                              enum language language)
{
    const struct source_file *file = source_file_at(files, place);
    struct reader reader = {file, language, file ? file->text : "", 1};
    struct joined joined;
    unsigned line = place_line(place);

    while (*reader.at) {
        struct statement statement = next_statement(&reader, &joined);
        if (statement.last_line < line)
            continue;

        statement.text = if_fit_to_show(text_format("%s", joined.text));
        return statement;
    }
    return (struct statement){0};
}

size_t statements_with(const struct source_file *file, enum language language, const char *text,
                       struct statement *found, size_t most)
{
    struct reader reader = {file, language, file ? file->text : "", 1};
    struct joined joined;
    size_t count = 0;

    while (*reader.at) {
        struct statement statement = next_statement(&reader, &joined);
        if (!strcasestr(joined.text, text) || count++ >= most)
            continue;

        statement.text = if_fit_to_show(text_format("%s", joined.text));
        found[count - 1] = statement;
    }
    return count;
}

static const char *counter_of(const char *line)
{
    static const char *const patterns[] = {
        "^for ([[:alnum:]_]+) in range\\(([^,]*,)?[^,]*\\):",
        "^for ([[:alnum:]_]+),.* in enumerate\\(",
        "^for \\(([[:alnum:]_]+ )*([[:alnum:]_]+) = [^;]*;[^;]*; *(\\+\\+\\2|\\2\\+\\+)\\)",
        "^do ([[:alnum:]_]+) *=[^,]*,[^,]*$",
    };

    enum { IN_C = 2, PARTS = 3 };

    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        regex_t pattern;
        regmatch_t parts[PARTS];
        if (regcomp(&pattern, patterns[i], REG_EXTENDED | REG_ICASE))
            return NULL;

        bool matches = regexec(&pattern, line, PARTS, parts, 0) == 0;
        regmatch_t *name = &parts[i == IN_C ? 2 : 1];
        regfree(&pattern);
        if (matches)
            return text_format("%.*s", (int)(name->rm_eo - name->rm_so), line + name->rm_so);
    }
    return NULL;
}

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at != 0);
}

/* A line that is blank, a comment or a closing bracket does not end it. */
static struct source_block block_from(const char *header, unsigned line)
{
    size_t depth = strspn(header, " \t");
    const char *end = next_line(header);
    unsigned last_line = line;

    for (; *end && (strspn(end, " \t") > depth || strchr("\r\n#)]", end[strspn(end, " \t")]));
         last_line++)
        end = next_line(end);
    return (struct source_block){
        text_format("%.*s", (int)(end - header - (long)depth), header + depth), line, last_line};
}

struct source_block source_block_at(const struct source_files *files, const char *place,
                                    const char *words)
{
    const struct source_file *file = source_file_at(files, place);
    unsigned line = place_line(place);
    const char *at = line_start(file, line);

    for (size_t depth = SIZE_MAX; at && depth > 0; line--) {
        size_t indent = strspn(at, " \t");
        if (indent < depth && (is_name_start(at[indent]) || depth == SIZE_MAX)) {
            const char *word =
                text_format(" %.*s ", (int)(token_end(at + indent, LANGUAGE_C) - at - (long)indent),
                            at + indent);
            if (strcasestr(words, word))
                return block_from(at, line);
            depth = strcmp(word, " def ") == 0 ? 0 : indent;
        }
        if (at == file->text)
            break;
        for (at--; at > file->text && at[-1] != '\n';)
            at--;
    }
    return (struct source_block){0};
}

bool source_block_has(struct source_block block, const char *place)
{
    return block.text && place_line(place) >= block.first_line &&
           place_line(place) <= block.last_line;
}

const char *source_loop_counter(const struct source_files *files, const char *place)
{
    const char *loop = source_block_at(files, place, LOOP_WORDS).text;

    return loop ? counter_of(text_format("%.*s", (int)strcspn(loop, "\r\n"), loop)) : NULL;
}

static bool starts_line(const char *code, const char *at)
{
    while (at > code && strchr(" \t", at[-1]))
        at--;
    return at == code || strchr("\n;:", at[-1]);
}

/* As the target of a `for`, an `as` or an assignment, alone or in a list. */
bool python_binds(const char *code, const char *name)
{
    for (const char *at = code; (at = find_name_in(at, name, LANGUAGE_PYTHON));
         at += strlen(name)) {
        const char *after = at + strlen(name), *in = strstr(after, " in ");
        const char *rest = after + strspn(after, " ,()_" ALPHANUMERIC),
                   *sign = rest + strspn(rest, "+-:");
        bool follows_as = (size_t)(at - code) >= strlen(" as ") &&
                          strncmp(at - strlen(" as "), " as ", strlen(" as ")) == 0;
        bool is_assigned =
            *sign == '=' && sign[1] != '=' && (sign[1] == ' ' || starts_line(code, at));

        if (follows_as || (*after != '(' && (is_assigned || (in && in < rest))))
            return true;
    }
    return false;
}

#define MOST_IMPORTS 64

/* Of `import a.b, c as d`. */
static const char *imported_name(const char *list, const char *module)
{
    struct application imports = {0};
    size_t length = strlen(module);
    if (!split_arguments(list, LANGUAGE_PYTHON, &imports))
        return NULL;

    for (size_t i = 0; i < imports.count; i++) {
        const char *rest = imports.arguments[i] + length;
        if (strncmp(imports.arguments[i], module, length) != 0)
            continue;
        if (strncmp(rest, " as ", strlen(" as ")) == 0)
            return rest + strlen(" as ");
        if (!*rest || (*rest == '.' && !strstr(rest, " as ")))
            return module;
    }
    return NULL;
}

const char *source_module_name(const struct source_file *file, const char *module)
{
    struct statement found[MOST_IMPORTS];
    size_t count = statements_with(file, LANGUAGE_PYTHON, "import ", found, MOST_IMPORTS);
    const char *name = NULL;

    for (size_t i = 0; i < min_u64(count, MOST_IMPORTS) && !name; i++) {
        const char *text = found[i].text;
        if (!text || strncmp(text, "import ", strlen("import ")) != 0)
            continue;

        text += strlen("import ");
        name = imported_name(text_format("%.*s", (int)strcspn(text, ";"), text), module);
    }
    return name;
}
