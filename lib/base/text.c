#include "base/text.h"

#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define FOLD_COLUMN 100

const char *text_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);

    char *text = length < 0 ? NULL : arena_new(arena_current(), (size_t)length + 1, 1);
    if (!text) {
        error_out_of_memory();
        return "";
    }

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

/* The bytes of the character at `at`, or 0 where its first byte must be escaped. */
static size_t plain_length(const char *at, bool controls_too)
{
    wchar_t wide = (unsigned char)*at;
    size_t length = wide < 0x80 ? 1 : mbrtowc(&wide, at, strnlen(at, 4), &(mbstate_t){0});
    if (length > 4 || wide > 0x10ffff)
        return 0;
    bool reorders = (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
    return controls_too && (iswcntrl((wint_t)wide) || reorders) ? 0 : length;
}

/* Spells unsafe bytes in hex or octal, and puts a backslash before those in `special`. */
static const char *escaped(const char *bytes, bool controls_too, bool octal, const char *special)
{
    const char *at = bytes;
    for (size_t length; *at && !strchr(special, *at) && (length = plain_length(at, controls_too));)
        at += length;
    if (!*at)
        return bytes;
    char *text = arena_new(arena_current(), 4 * strlen(bytes) + 1, 1), *end = text;
    if (!text)
        return "";
    for (at = bytes; *at;) {
        size_t length = plain_length(at, controls_too);
        if (!length) {
            end += snprintf(end, 5, octal ? "\\%03o" : "\\x%02x", (unsigned char)*at++);
            continue;
        }
        if (strchr(special, *at))
            *end++ = '\\';
        end = mempcpy(end, at, length);
        at += length;
    }
    return text;
}

const char *text_valid(const char *bytes)
{
    return escaped(bytes, false, false, "");
}

const char *text_safe(const char *bytes)
{
    return escaped(bytes, true, false, "");
}

const char *text_literal(const char *bytes)
{
    return text_format("\"%s\"", escaped(bytes, true, true, "\\\""));
}

const char *text_shell(const char *bytes)
{
    if (*bytes &&
        !bytes[strspn(bytes,
                      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@")])
        return bytes;
    if (escaped(bytes, true, true, "'") == bytes)
        return text_format("'%s'", bytes);
    return text_format("$'%s'", escaped(bytes, true, true, "\\'"));
}

static void put_safe(const char *at, const char *end, FILE *out)
{
    while (at < end) {
        size_t length = plain_length(at, true);
        if (length)
            fwrite(at, 1, length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*at);
        at += length ? length : 1;
    }
}

void text_put_safe(const char *bytes, FILE *out)
{
    put_safe(bytes, bytes + strlen(bytes), out);
}

size_t text_width(const char *safe)
{
    size_t width = 0;
    for (size_t length; *safe; safe += length) {
        wchar_t wide = L'?';
        length = mbrtowc(&wide, safe, strnlen(safe, 4), &(mbstate_t){0});
        length = length > 4 ? 1 : length;
        width += wcwidth(wide) < 0 ? 1 : (size_t)wcwidth(wide);
    }
    return width;
}

void text_put_folded(const char *first, const char *text, FILE *out)
{
    size_t indent = strlen(first), column = indent;
    fputs(first, out);
    for (size_t word; *text; text += word) {
        word = 1 + strcspn(text + 1, " ");
        bool fold = *text == ' ' && column + word > FOLD_COLUMN;
        if (fold)
            fprintf(out, "\n%*s", (int)indent, "");
        put_safe(text + fold, text + word, out);
        column = (fold ? indent - 1 : column) + word;
    }
    fputc('\n', out);
}
