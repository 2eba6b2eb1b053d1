#include "report/compare/internal.h"

#include "base/memory.h"
#include "base/names.h"

struct waiting_row {
    const json_t *row;
    struct waiting_row *next;
};

struct row_queue {
    struct waiting_row *first;
    struct waiting_row *last;
};

/* The baseline's rows that have no partner yet: a queue for each identity. */
struct row_index {
    enum strictness strictness;
    struct names identities;
    struct row_queue *queues;
    size_t capacity;
    struct arena arena; /* of the waiting rows */
};

static const char *row_identity(const json_t *row, enum strictness strictness)
{
    const char *identity = "";

    for (const struct column *column = columns; column->name; column++) {
        bool counts =
            strictness == ALL_SETTINGS ? column_identifies_row(column) : column->role == ROLE_KEY;

        if (counts && has_value(row, column->key))
            identity = text_format("%s\n%s=%s", identity, column->name,
                                   column_text(UNIT_TEXT, get_value(row, column->key)));
    }
    return identity;
}

/* `places` has the index in `rows` of each identity so far. */
static void add_or_sum(json_t *rows, json_t *places, json_t *row, enum strictness strictness)
{
    ARENA_SCOPE;
    const char *identity = row_identity(row, strictness);
    json_t *place = json_object_get(places, identity);
    if (!place) {
        if (json_object_set_new(places, identity, json_integer((json_int_t)json_array_size(rows))))
            error_out_of_memory();
        add_value(rows, row);
        return;
    }

    size_t index = (size_t)json_integer_value(place);
    json_t *sum = json_copy(json_array_get(rows, index));
    row_add_counts(sum, row);
    if (json_array_set_new(rows, index, sum))
        error_out_of_memory();
}

void rows_sum_alike(json_t **rows, enum strictness strictness)
{
    json_auto_t *former = *rows;
    json_auto_t *places = json_object();

    *rows = json_array();
    EACH (row, former) {
        if (has_value(row, KEY_file))
            add_or_sum(*rows, places, row, strictness);
        else
            add_value(*rows, row);
    }
}

static int index_add(struct row_index *index, const json_t *row)
{
    ARENA_SCOPE;
    ssize_t number = names_add(&index->identities, row_identity(row, index->strictness));
    if (number < 0)
        return -1;
    if (memory_reserve(&index->queues, &index->capacity, index->identities.count,
                       sizeof *index->queues))
        return -1;

    struct waiting_row *waiting = arena_new(&index->arena, 1, sizeof *waiting);
    if (!waiting)
        return -1;
    waiting->row = row;

    struct row_queue *queue = &index->queues[number];
    if (queue->first)
        queue->last->next = waiting;
    else
        queue->first = waiting;
    queue->last = waiting;
    return 0;
}

/* Takes out the first row with the identity of `row`; NULL if none is left. */
static const json_t *index_take(struct row_index *index, const json_t *row)
{
    if (!index->queues)
        return NULL;

    ARENA_SCOPE;
    ssize_t number = names_find(&index->identities, row_identity(row, index->strictness));
    if (number < 0 || !index->queues[number].first)
        return NULL;

    const struct waiting_row *taken = index->queues[number].first;
    index->queues[number].first = taken->next;
    return taken->row;
}

static void index_free(struct row_index *index)
{
    names_free(&index->identities);
    free(index->queues);
    arena_free(&index->arena);
}

static void list_left_over(const struct row_index *index, struct row_matches *matches)
{
    matches->left_over_count = 0;
    if (!index->queues)
        return;

    for (size_t i = 0; i < index->identities.count; i++)
        for (const struct waiting_row *at = index->queues[i].first; at; at = at->next)
            matches->left_over[matches->left_over_count++] = at->row;
}

/* Offers the left-over rows to those that have no partner yet. */
static int match_left_over(const json_t *rows, enum strictness strictness,
                           struct row_matches *matches)
{
    AUTO(index_free) struct row_index index = {.strictness = strictness};

    for (size_t i = 0; i < matches->left_over_count; i++)
        if (index_add(&index, matches->left_over[i]))
            return -1;

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!matches->baseline_rows[i])
            matches->baseline_rows[i] = index_take(&index, json_array_get(rows, i));

    list_left_over(&index, matches);
    return 0;
}

int rows_match(const json_t *baseline_rows, const json_t *rows, struct arena *arena,
               struct row_matches *matches)
{
    *matches = (struct row_matches){
        .baseline_rows = arena_new(arena, json_array_size(rows), sizeof(json_t *)),
        .left_over = arena_new(arena, json_array_size(baseline_rows), sizeof(json_t *)),
    };
    if (!matches->baseline_rows || !matches->left_over)
        return -1;

    EACH (row, baseline_rows)
        matches->left_over[matches->left_over_count++] = row;

    if (match_left_over(rows, ALL_SETTINGS, matches))
        return -1;

    /* A row whose settings followed a default that has changed still has its counterpart. */
    return match_left_over(rows, KEYS_ONLY, matches);
}
