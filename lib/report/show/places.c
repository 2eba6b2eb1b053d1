/* Where an audited file's bytes are: a tree of its largest groups and datasets.
 *
 * The largest place that is not yet shown comes next, and brings its members in. Members that are
 * alike are one place, unless each is large. */
#include "report/show/show.h"

#include "base/memory.h"
#include "base/name_groups.h"
#include "base/names.h"
#include "dataset/dataset.h"

#include <math.h>

/* Of the file. */
#define LEAST_SHOWN_SHARE 0.02
#define LEAST_LONE_SHARE 0.1

#define NO_PLACE SIZE_MAX

/* A group or a dataset. */
struct node {
    const char *name;
    double bytes;
    bool is_group;
    size_t parent; /* a node */
    size_t place;  /* the candidate that it is in, or NO_PLACE */
};

struct candidate {
    struct place place;
    size_t parent; /* a candidate */
    bool is_shown;
};

struct tree {
    double file_bytes;
    struct node *nodes; /* the groups first, numbered as in `group_names` */
    size_t count;
    struct names group_names;

    struct candidate *candidates;
    size_t candidate_count, candidate_capacity;
};

static void tree_free(struct tree *tree)
{
    free(tree->nodes);
    free(tree->candidates);
    names_free(&tree->group_names);
}

/* Samples may find more variable-length data than the file has room for. */
static double heap_share_of(const json_t *report, const json_t *totals)
{
    double found_bytes = 0;

    EACH (row, report_rows(report))
        if (get_real(row, KEY_heap_bytes) > 0 &&
            has_text(row, KEY_file, get_text(totals, KEY_file)))
            found_bytes += get_real(row, KEY_heap_bytes);
    return fmin(1, get_real(get_value(totals, KEY_remainder_parts), KEY_variable_length_bytes) /
                       found_bytes);
}

static double dataset_bytes(const json_t *row, double heap_share)
{
    if (has_text(row, KEY_layout, storage_names[STORAGE_EXTERNAL]))
        return 0;
    return fmax(0, get_real(row, KEY_stored_bytes)) + fmax(0, get_real(row, KEY_index_bytes)) +
           heap_share * fmax(0, get_real(row, KEY_heap_bytes));
}

static int add_nodes(struct tree *tree, const json_t *report, const json_t *totals)
{
    const char *file = get_text(totals, KEY_file);
    double heap_share = heap_share_of(report, totals);
    const json_t *groups = get_value(report, KEY_groups);
    tree->nodes = memory_new(json_array_size(groups) + json_array_size(report_rows(report)),
                             sizeof(struct node));
    if (!tree->nodes)
        return -1;

    EACH (group, groups) {
        const char *name = get_text(group, KEY_name);
        if (has_text(group, KEY_file, file) &&
            names_add(&tree->group_names, name) == (ssize_t)tree->count)
            tree->nodes[tree->count++] =
                (struct node){name, get_real(group, KEY_bytes), .is_group = true};
    }
    EACH (row, report_rows(report))
        if (has_text(row, KEY_file, file))
            tree->nodes[tree->count++] =
                (struct node){get_text(row, KEY_name), .bytes = dataset_bytes(row, heap_share)};

    size_t latest = 0;
    for (struct node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        node->parent = (size_t)names_find_parent(&tree->group_names, node->name, &latest);
        node->place = NO_PLACE;
    }
    return 0;
}

static bool is_member(const struct tree *tree, const struct node *node, size_t candidate)
{
    return node->parent != NO_PLACE && tree->nodes[node->parent].place == candidate;
}

static int add_candidates(struct tree *tree, size_t parent, const struct name_groups *alike)
{
    size_t first = tree->candidate_count, member = 0;
    tree->candidate_count += alike->count;
    if (memory_reserve(&tree->candidates, &tree->candidate_capacity, tree->candidate_count,
                       sizeof *tree->candidates))
        return -1;

    for (struct node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        if (!is_member(tree, node, parent))
            continue;

        node->place = first + alike->group_of[member++];
        struct candidate *candidate = &tree->candidates[node->place];
        candidate->parent = parent;
        candidate->place.is_group = node->is_group;
        candidate->place.bytes += node->bytes;
        candidate->place.members++;
    }

    for (size_t i = 0; i < alike->count; i++)
        if (tree->candidates[first + i].place.bytes >= LEAST_SHOWN_SHARE * tree->file_bytes)
            tree->candidates[first + i].place.name = name_group_pattern(alike, i).name;
    return 0;
}

/* Makes candidates of all that its groups hold. */
static int show(struct tree *tree, size_t candidate)
{
    tree->candidates[candidate].is_shown = true;
    if (!tree->candidates[candidate].place.is_group)
        return 0;

    struct named_object *objects = memory_new(tree->count, sizeof *objects);
    size_t count = 0;
    for (size_t i = 0; objects && i < tree->count; i++) {
        const struct node *node = &tree->nodes[i];
        bool is_lone = node->bytes >= LEAST_LONE_SHARE * tree->file_bytes;
        if (is_member(tree, node, candidate))
            objects[count++] =
                (struct named_object){.name = node->name, .kind = is_lone ? 2 + i : node->is_group};
    }

    struct name_groups alike = {0};
    int result = objects && name_groups_make(&alike, objects, count) == 0
                     ? add_candidates(tree, candidate, &alike)
                     : -1;
    name_groups_free(&alike);
    free(objects);
    return result;
}

/* Among those under that parent which are shown, or among all that are not; or NO_PLACE. */
static size_t largest_candidate(const struct tree *tree, bool is_shown, size_t parent)
{
    size_t largest = NO_PLACE;

    for (size_t i = 1; i < tree->candidate_count; i++) {
        const struct candidate *each = &tree->candidates[i];
        if (each->place.name && each->is_shown == is_shown &&
            (!is_shown || each->parent == parent) &&
            (largest == NO_PLACE || each->place.bytes > tree->candidates[largest].place.bytes))
            largest = i;
    }
    return largest;
}

static void list_under(struct tree *tree, size_t parent, unsigned depth, double start_bytes,
                       struct largest_places *places)
{
    for (size_t next; (next = largest_candidate(tree, true, parent)) != NO_PLACE;) {
        struct place *place = &places->items[places->count++];
        *place = tree->candidates[next].place;
        place->depth = depth;
        place->start_bytes = start_bytes;
        tree->candidates[next].is_shown = false;

        list_under(tree, next, depth + 1, start_bytes, places);
        start_bytes += place->bytes;
    }
}

void largest_places_find(const json_t *report, const json_t *totals, struct largest_places *places)
{
    AUTO(tree_free) struct tree tree = {.file_bytes = get_real(totals, KEY_file_bytes)};
    places->count = 0;
    if (add_nodes(&tree, report, totals))
        return;

    ssize_t root = names_find(&tree.group_names, "/");
    if (root < 0 || ARRAY_APPEND(tree.candidates, tree.candidate_count, tree.candidate_capacity,
                                 (struct candidate){.place.is_group = true}))
        return;

    size_t next = tree.nodes[root].place = 0;
    for (size_t shown = 0; shown <= MOST_PLACES && next != NO_PLACE; shown++) {
        if (show(&tree, next))
            return;
        next = largest_candidate(&tree, false, NO_PLACE);
    }
    list_under(&tree, 0, 0, 0, places);
}

const char *place_title(const struct place *place)
{
    const char *name = text_format("%s%s", place->name, place->is_group ? "/" : "");

    return place->members > 1
               ? text_format("%s (%s alike)", name, label_count((double)place->members).text)
               : name;
}

const json_t *largest_file(const json_t *report)
{
    const json_t *largest = json_array_get(get_value(report, KEY_files), 0);

    EACH (totals, get_value(report, KEY_files))
        if (get_real(totals, KEY_file_bytes) > fmax(0, get_real(largest, KEY_file_bytes)))
            largest = totals;
    return largest;
}
