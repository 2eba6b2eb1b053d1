/* Calls and subscripts. */
#include "access/source.h"
#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define OPENERS "([{"
#define CLOSERS ")]}"

static const char *between(const char *start, const char *end)
{
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    return text_format("%.*s", end > start ? (int)(end - start) : 0, start);
}

/* The end of the token, or of all that the bracket there encloses. */
static const char *group_end(const char *at, enum language language)
{
    int depth = 0;

    do {
        depth += (strchr(OPENERS, *at) != NULL) - (strchr(CLOSERS, *at) != NULL);
        at = token_end(at, language);
    } while (depth > 0 && *at);
    return at;
}

bool split_arguments(const char *list, enum language language, struct application *into)
{
    into->count = 0;

    for (const char *start = list, *at = list;; at = group_end(at, language)) {
        if (*at && *at != ',')
            continue;

        const char *argument = between(start, at);
        if (*argument && into->count == MOST_ARGUMENTS)
            return false;
        if (*argument)
            into->arguments[into->count++] = argument;
        if (!*at)
            return true;
        start = at + 1;
    }
}

/* Of the chain of names, dots and brackets that reaches that place. */
static const char *expression_start(const struct statement *statement, const char *place)
{
    const char *start = statement->text;

    for (const char *at = start, *end; at < place; at = end) {
        end = group_end(at, statement->language);
        bool is_link = is_name_start(*at) || *at == '.' || strchr(OPENERS "\"'", *at);
        if (end > place)
            start = end = at + 1;
        else if (!is_link && !(*at == ' ' && (*end == '.' || end == place)))
            start = end;
    }
    return start;
}

static bool read_application(const struct statement *statement, const char *open,
                             struct application *read)
{
    const char *start = expression_start(statement, open);
    const char *close = group_end(open, statement->language) - 1;

    *read = (struct application){*statement, start, open, close, between(start, open), {0}, 0};
    return close > open && strchr(CLOSERS, *close) &&
           split_arguments(between(open + 1, close), statement->language, read);
}

static bool is_among(const char *at, size_t length, const char *names)
{
    for (; *names; names += strspn(names, " ")) {
        size_t wanted = strcspn(names, " *");
        bool is_start = names[wanted] == '*';
        if ((is_start ? length >= wanted : length == wanted) && strncasecmp(at, names, wanted) == 0)
            return true;
        names += wanted + is_start;
    }
    return false;
}

bool statement_call(const struct statement *statement, const char *names, struct application *call)
{
    const char *open = NULL;

    for (const char *at = statement->text, *end; at && *at; at = end) {
        end = token_end(at, statement->language);
        const char *next = end + strspn(end, " ");
        if (!is_name_start(*at) || *next != '(' || !is_among(at, (size_t)(end - at), names))
            continue;
        if (open)
            return false;
        open = next;
    }
    return open && read_application(statement, open, call);
}

static bool is_assigned(const char *end)
{
    end += strspn(end, " ");
    end += strspn(end, "+-*/|&");
    return end[0] == '=' && end[1] != '=';
}

/* As d[i] is, but no list, and neither f["x"] nor x.shape[0]. */
static bool is_selection(const struct statement *statement, const char *at,
                         struct application *subscript)
{
    static const char shape[] = ".shape";
    if (*at != '[' || at == statement->text || !read_application(statement, at, subscript) ||
        !*subscript->head || at[-1] == ' ' || subscript->count == 0)
        return false;

    const char *index = subscript->arguments[0];
    size_t length = strlen(subscript->head);
    return !strchr("\"'", index[*index == 'f']) &&
           !(length > strlen(shape) &&
             strcmp(subscript->head + length - strlen(shape), shape) == 0);
}

bool statement_subscript(const struct statement *statement, bool is_target, const char *hint,
                         struct application *subscript)
{
    struct application each, hinted = {0};
    bool are_on_one = true, hint_tells = true;
    subscript->head = NULL;

    for (const char *at = statement->text; at && *at; at = token_end(at, LANGUAGE_PYTHON)) {
        if (!is_selection(statement, at, &each))
            continue;

        /* In f[name][i] the first is a look-up, and in d[:][mask] the second is in memory. */
        bool is_look_up = each.close[1] == '[' && each.count == 1 &&
                          !strchr(each.arguments[0], ':') && !strstr(each.arguments[0], "..") &&
                          *each.arguments[0] != '(' && !isdigit((unsigned char)*each.arguments[0]);
        at = each.close;
        if (is_look_up)
            continue;
        while (at[1] == '[' && group_end(at + 1, LANGUAGE_PYTHON)[-1] == ']')
            at = group_end(at + 1, LANGUAGE_PYTHON) - 1;
        if (is_assigned(at + 1) != is_target)
            continue;

        if (!subscript->head)
            *subscript = each;
        are_on_one &= strcmp(each.head, subscript->head) == 0;
        if (hint && strstr(each.head, hint)) {
            hint_tells &= !hinted.head || strcmp(each.head, hinted.head) == 0;
            hinted = hinted.head ? hinted : each;
        }
    }

    if (!are_on_one && hinted.head && hint_tells)
        *subscript = hinted;
    return subscript->head && (are_on_one || (hinted.head && hint_tells));
}

bool statement_assigns_item(const struct statement *statement, struct application *subscript)
{
    const char *last = NULL, *at = statement->text;

    for (; at && *at && *at != '='; at = group_end(at, LANGUAGE_PYTHON))
        last = *at == ' ' ? last : at;
    return last && *at && *last == '[' && read_application(statement, last, subscript) &&
           subscript->start == statement->text && *subscript->head;
}

size_t argument_keyword_length(const char *argument)
{
    const char *end = is_name_start(*argument) ? token_end(argument, LANGUAGE_C) : argument;
    const char *sign = end + strspn(end, " ");

    return sign[0] == '=' && sign[1] != '=' ? (size_t)(end - argument) : 0;
}

const char *call_argument(const struct application *call, size_t position, const char *keyword)
{
    for (size_t i = 0; i < call->count && keyword; i++) {
        size_t length = argument_keyword_length(call->arguments[i]);
        if (length == strlen(keyword) && strncasecmp(call->arguments[i], keyword, length) == 0) {
            const char *value = strchr(call->arguments[i], '=') + 1;
            return value + strspn(value, " ");
        }
    }

    const char *argument = position < call->count ? call->arguments[position] : NULL;
    return argument && !argument_keyword_length(argument) && *argument != '*' ? argument : NULL;
}

const char *call_receiver(const struct application *call)
{
    const char *dot = strrchr(call->head, '.');

    return dot ? between(call->head, dot) : NULL;
}

const char *call_result_name(const struct application *call)
{
    const char *text = call->statement.text, *after = call->close + 1;
    if (strncmp(after, " as ", strlen(" as ")) == 0) {
        after += strlen(" as ");
        return between(after, after + strcspn(after, ":,)"));
    }

    const char *sign = call->start;
    while (sign > text && sign[-1] == ' ')
        sign--;
    bool has_tuples = call->statement.language == LANGUAGE_PYTHON;
    if (sign-- == text || *sign != '=' || (*after && !strchr(has_tuples ? ";)" : ";),", *after)))
        return NULL;

    const char *end = sign;
    while (end > text && end[-1] == ' ')
        end--;
    const char *start = expression_start(&call->statement, end);
    return start < end && !(has_tuples && strchr(between(text, start), ',')) ? between(start, end)
                                                                             : NULL;
}

const char *statement_with_text(const struct application *use, const char *text)
{
    const char *statement = use->statement.text;

    return text_format("%.*s%s%s", (int)(use->start - statement), statement, text, use->close + 1);
}

const char *statement_with_arguments(const struct application *call, const char *arguments)
{
    const char *text = call->statement.text;

    return text_format("%.*s%s%s", (int)(call->open + 1 - text), text, arguments, call->close);
}
