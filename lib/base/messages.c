#include "base/messages.h"

#include "base/text.h"

#include <stdarg.h>

static void add(struct names *texts, const char *format, va_list arguments)
{
    ARENA_SCOPE;

    (void)names_add(texts, text_vformat(format, arguments));
}

void messages_note(struct messages *messages, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(&messages->notes, format, arguments);
    va_end(arguments);
}

void messages_warn(struct messages *messages, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(&messages->warnings, format, arguments);
    va_end(arguments);
}

void messages_warn_of_noise(struct messages *messages, const char *text)
{
    (void)names_add(&messages->warnings, text);
    (void)names_add(&messages->noise, text);
}

void messages_free(struct messages *messages)
{
    names_free(&messages->noise);
    names_free(&messages->notes);
    names_free(&messages->warnings);
}
