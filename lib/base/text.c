#include "base/text.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define FOLD_COLUMN 100

#define LAST_ASCII 0x7f
#define LAST_UNICODE 0x10ffff
#define MAX_CHARACTER_BYTES 4 /* in UTF-8 */
#define ESCAPE_BYTES 4        /* \xNN or \NNN */

/* Those that need no quotes in bash. */
#define SHELL_WORD_CHARACTERS                                                                      \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@"

/* Bytes that are not UTF-8 are always escaped. */
struct escaping {
    bool controls;           /* so are control characters */
    bool octal;              /* \NNN and not \xNN, which in C would swallow a digit after it */
    const char *backslashed; /* characters that get a backslash before them */
};

const char *text_vformat(const char *format, va_list arguments)
{
    /* Measuring with no buffer takes glibc longer than formatting, and most texts fit this one. */
    char draft[BUFSIZ];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(draft, sizeof draft, format, again);
    va_end(again);

    char *text = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (!text) {
        error_out_of_memory();
        return "";
    }

    if ((size_t)length < sizeof draft)
        return memcpy(text, draft, (size_t)length + 1);

    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *text_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

const char *text_join(const char *list, const char *separator, const char *item)
{
    return text_format("%s%s%s", list, *list ? separator : "", item);
}

/* Returns the character's bytes: over MAX_CHARACTER_BYTES if it is not valid. */
static size_t decode(const char *at, wchar_t *character)
{
    mbstate_t state = {0};

    return mbrtowc(character, at, strnlen(at, MAX_CHARACTER_BYTES), &state);
}

/* Unicode's embeddings, overrides and isolates, which reorder the text around them. */
static bool changes_direction(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The bytes of the character at `at`, or 0 where its first byte must be escaped. */
static size_t plain_length(const char *at, bool escape_controls)
{
    wchar_t character = (unsigned char)*at;
    size_t length = character <= LAST_ASCII ? 1 : decode(at, &character);

    if (length > MAX_CHARACTER_BYTES || character > LAST_UNICODE)
        return 0;
    if (escape_controls && (iswcntrl((wint_t)character) || changes_direction(character)))
        return 0;
    return length;
}

static bool needs_escaping(const char *bytes, struct escaping how)
{
    while (*bytes) {
        size_t length = plain_length(bytes, how.controls);
        if (length == 0 || strchr(how.backslashed, *bytes))
            return true;
        bytes += length;
    }
    return false;
}

static const char *escaped(const char *bytes, struct escaping how)
{
    if (!needs_escaping(bytes, how))
        return bytes;

    char *text = arena_new(arena_current(), ESCAPE_BYTES * strlen(bytes) + 1, 1);
    if (!text)
        return "";

    char *end = text;
    while (*bytes) {
        size_t length = plain_length(bytes, how.controls);
        if (length == 0) {
            unsigned char byte = (unsigned char)*bytes++;
            end += snprintf(end, ESCAPE_BYTES + 1, how.octal ? "\\%03o" : "\\x%02x", byte);
            continue;
        }

        if (strchr(how.backslashed, *bytes))
            *end++ = '\\';
        end = mempcpy(end, bytes, length);
        bytes += length;
    }
    return text;
}

const char *text_valid(const char *bytes)
{
    return escaped(bytes, (struct escaping){.backslashed = ""});
}

const char *text_safe(const char *bytes)
{
    return escaped(bytes, (struct escaping){.controls = true, .backslashed = ""});
}

const char *text_shell_words(char *const *words)
{
    size_t bytes = 1;
    for (size_t i = 0; words[i]; i++)
        bytes += strlen(text_shell(words[i])) + 1;

    char *line = arena_new(arena_current(), bytes, 1);
    char *end = line;
    for (size_t i = 0; line && words[i]; i++)
        end = stpcpy(stpcpy(end, i > 0 ? " " : ""), text_shell(words[i]));
    return line ? line : "";
}

const char *text_literal(const char *bytes)
{
    struct escaping in_literal = {.controls = true, .octal = true, .backslashed = "\\\""};

    return text_format("\"%s\"", escaped(bytes, in_literal));
}

const char *text_shell(const char *bytes)
{
    size_t unquoted = strspn(bytes, SHELL_WORD_CHARACTERS);
    if (unquoted > 0 && bytes[unquoted] == '\0')
        return bytes;

    /* Plain quotes can hold a backslash, but no escape and no quote. */
    if (!needs_escaping(bytes, (struct escaping){.controls = true, .backslashed = "'"}))
        return text_format("'%s'", bytes);

    struct escaping in_dollar_quotes = {.controls = true, .octal = true, .backslashed = "\\'"};
    return text_format("$'%s'", escaped(bytes, in_dollar_quotes));
}

static void put_safe(const char *at, const char *end, FILE *out)
{
    while (at < end) {
        size_t length = plain_length(at, true);
        if (length == 0) {
            fprintf(out, "\\x%02x", (unsigned char)*at);
            at++;
        } else {
            fwrite(at, 1, length, out);
            at += length;
        }
    }
}

void text_put_safe(const char *bytes, FILE *out)
{
    put_safe(bytes, bytes + strlen(bytes), out);
}

size_t text_width(const char *safe)
{
    size_t width = 0;

    while (*safe) {
        wchar_t character = L'?';
        size_t length = decode(safe, &character);
        int columns = wcwidth(character);

        width += columns < 0 ? 1 : (size_t)columns;
        safe += length > MAX_CHARACTER_BYTES ? 1 : length;
    }
    return width;
}

void text_put_folded(const char *first, const char *text, FILE *out)
{
    size_t indent = strlen(first);
    size_t column = indent;

    fputs(first, out);
    while (*text) {
        /* A word comes with the space before it, which a fold replaces. */
        size_t length = 1 + strcspn(text + 1, " ");
        if (*text == ' ' && column + length > FOLD_COLUMN) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
            text++;
            length--;
        }

        put_safe(text, text + length, out);
        column += length;
        text += length;
    }
    fputc('\n', out);
}
