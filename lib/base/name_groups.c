#include "base/name_groups.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

#define MOST_FORMS 16  /* under one parent; with more, the names are taken for keys */
#define MOST_PIECES 30 /* of one text; the rest is one more */

#define FNV_PRIME 0x100000001b3

enum { FILE_SEED = 1, NAME_SEED = 2 };

struct piece {
    const char *at;
    size_t length;
    bool may_vary;
};

/* Those of the file, then those of the name. */
struct pieces {
    struct piece items[2 * (MOST_PIECES + 1)];
    size_t count, of_file;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static size_t count_digits(const char *text)
{
    size_t count = 0;

    while (is_digit(text[count]))
        count++;
    return count;
}

/* Carries a hash on over so many bytes, in which any run of digits counts the same. */
static uint64_t hash_form(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!is_digit(text[i]) || i == 0 || !is_digit(text[i - 1]))
            hash = (hash ^ (is_digit(text[i]) ? '0' : (unsigned char)text[i])) * FNV_PRIME;
    return mix64(hash);
}

/* Of the path's first part, with the slash that ends it. */
static size_t part_length(const char *path)
{
    size_t length = strcspn(path, "/");

    return path[length] ? length + 1 : length;
}

static int count_forms(struct map *forms, struct map *seen, uint64_t parent, const char *path)
{
    for (; path && *path; path += part_length(path)) {
        uint64_t child = hash_form(parent, path, part_length(path));
        int is_new = set_add(seen, child);
        uint64_t *count = is_new > 0 ? map_at(forms, parent) : NULL;
        if (is_new < 0 || (is_new && !count))
            return -1;

        if (is_new)
            ++*count;
        parent = child;
    }
    return 0;
}

/* The piece at `at`, in a part of a path that has so many bytes left. */
static struct piece next_piece(const char *at, size_t left, bool is_key)
{
    size_t digits = count_digits(at);
    if (is_key && *at != '/')
        return (struct piece){.at = at, .length = strcspn(at, "/"), .may_vary = true};
    if (digits > 0)
        return (struct piece){.at = at, .length = digits, .may_vary = true};

    size_t length = 1;
    while (length < left && !is_digit(at[length]))
        length++;
    return (struct piece){.at = at, .length = length};
}

static void split_path(const struct map *forms, uint64_t parent, const char *path,
                       struct pieces *pieces)
{
    size_t most = pieces->count + MOST_PIECES;

    while (path && *path && pieces->count < most) {
        const char *end = path + part_length(path);
        bool is_key = map_get(forms, parent) > MOST_FORMS;
        parent = hash_form(parent, path, (size_t)(end - path));

        while (path < end && pieces->count < most) {
            struct piece piece = next_piece(path, (size_t)(end - path), is_key);
            pieces->items[pieces->count++] = piece;
            path += piece.length;
        }
    }

    if (path && *path)
        pieces->items[pieces->count++] = (struct piece){.at = path, .length = strlen(path)};
}

static void split(const struct name_groups *groups, size_t index, struct pieces *pieces)
{
    pieces->count = 0;
    split_path(&groups->forms, FILE_SEED, groups->objects[index].file, pieces);
    pieces->of_file = pieces->count;
    split_path(&groups->forms, NAME_SEED, groups->objects[index].name, pieces);
}

static uint64_t key_of(const struct pieces *pieces, uint64_t kind)
{
    uint64_t key = mix64(kind) + pieces->of_file;

    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count;
         piece++) {
        key = mix64(key);
        for (size_t i = 0; !piece->may_vary && i < piece->length; i++)
            key = (key ^ (unsigned char)piece->at[i]) * FNV_PRIME;
    }
    return key;
}

static uint64_t differing_pieces(const struct pieces *first, const struct pieces *other)
{
    uint64_t differing = 0;

    for (size_t i = 0; i < min_u64(first->count, other->count); i++) {
        const struct piece *a = &first->items[i];
        const struct piece *b = &other->items[i];
        if (a->length != b->length || memcmp(a->at, b->at, a->length) != 0)
            differing |= (uint64_t)1 << i;
    }
    return differing;
}

/* Two such texts have the same forms. */
static bool differ_only_in_numbers(const char *a, const char *b)
{
    while (a != b && a && b && (*a || *b)) {
        if (is_digit(*a) && is_digit(*b)) {
            a += count_digits(a);
            b += count_digits(b);
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return !a == !b;
}

/* Neighbours mostly have the same forms, which need not be counted again. */
static int count_all_forms(struct name_groups *groups, size_t count)
{
    const struct named_object *objects = groups->objects;
    AUTO(map_free) struct map seen = {0};

    for (size_t i = 0; i < count; i++) {
        if (!(i > 0 && differ_only_in_numbers(objects[i].file, objects[i - 1].file)) &&
            count_forms(&groups->forms, &seen, FILE_SEED, objects[i].file))
            return -1;
        if (!(i > 0 && differ_only_in_numbers(objects[i].name, objects[i - 1].name)) &&
            count_forms(&groups->forms, &seen, NAME_SEED, objects[i].name))
            return -1;
    }
    return 0;
}

/* While the members are added. */
struct grouping {
    struct map numbers; /* for each key, its group's index plus one */

    size_t split_group; /* whose first member has these pieces, plus one */
    struct pieces firsts;
};

static int add_member(struct name_groups *groups, struct grouping *grouping, size_t index)
{
    struct pieces pieces;
    split(groups, index, &pieces);

    uint64_t *number = map_at(&grouping->numbers, key_of(&pieces, groups->objects[index].kind));
    if (!number ||
        memory_reserve(&groups->items, &groups->capacity, groups->count + 1, sizeof *groups->items))
        return -1;
    if (*number == 0) {
        groups->items[groups->count].first = index;
        *number = ++groups->count;
    }

    struct name_group *group = &groups->items[*number - 1];
    if (grouping->split_group != *number)
        split(groups, group->first, &grouping->firsts);
    grouping->split_group = *number;

    group->members++;
    group->varying |= differing_pieces(&grouping->firsts, &pieces);
    group->files_differ = (group->varying & (((uint64_t)1 << pieces.of_file) - 1)) != 0;
    groups->group_of[index] = (uint32_t)(*number - 1);
    return 0;
}

int name_groups_make(struct name_groups *groups, const struct named_object *objects, size_t count)
{
    *groups = (struct name_groups){.objects = objects};
    groups->group_of = memory_new(count, sizeof *groups->group_of);
    int result = groups->group_of ? count_all_forms(groups, count) : -1;

    struct grouping grouping = {0};
    for (size_t i = 0; i < count && result == 0; i++)
        result = add_member(groups, &grouping, i);
    map_free(&grouping.numbers);
    return result;
}

struct group_pattern name_group_pattern(const struct name_groups *groups, size_t which)
{
    const struct name_group *group = &groups->items[which];
    struct group_pattern pattern = {.file = "", .name = ""};
    struct pieces pieces;
    split(groups, group->first, &pieces);

    for (size_t i = 0; i < pieces.count; i++) {
        const struct piece *piece = &pieces.items[i];
        const char **text = i < pieces.of_file ? &pattern.file : &pattern.name;
        bool varies = group->varying >> i & 1;

        *text = varies ? text_format("%s*", *text)
                       : text_format("%s%.*s", *text, (int)piece->length, piece->at);
    }
    return pattern;
}

const char *name_group_label(const struct name_groups *groups, size_t which)
{
    struct group_pattern pattern = name_group_pattern(groups, which);

    if (!*pattern.name)
        return pattern.file;
    if (!groups->items[which].files_differ)
        return pattern.name;
    return text_format("%s:%s", pattern.file, pattern.name);
}

void name_groups_free(struct name_groups *groups)
{
    free(groups->items);
    free(groups->group_of);
    map_free(&groups->forms);
    *groups = (struct name_groups){0};
}
