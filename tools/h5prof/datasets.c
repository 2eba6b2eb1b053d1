/* The rows for datasets. */
#include "profile.h"

#include "base/memory.h"
#include "dataset/input.h"

#include <math.h>

#define SHAPES_SHOWN 3

static int by_calls(const void *left, const void *right)
{
    const struct shape_tally *a = left, *b = right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

void dataset_of_tally(const struct dataset_tally *tally, struct dataset *dataset)
{
    *dataset =
        (struct dataset){tally->file,
                         tally->path,
                         tally->name,
                         .storage = tally->storage,
                         .layout = tally->layout,
                         .type = datatype_from_name(tally->type, tally->layout.element_bytes)};
    dataset->type.variable_length = tally->flags & DATASET_VARIABLE;
    (void)filters_from_text(tally->filter, arena_current(), &dataset->filters);
}

void dataset_tally_merge(struct dataset_tally *into, const struct dataset_tally *from)
{
    for (size_t i = 0; i < COUNTS; i++)
        into->counts[i] += from->counts[i];
    file_io_add(&into->io, &from->io);
    into->flags |= from->flags & DATASET_PARTIAL;
    for (unsigned i = 0; i < into->layout.shape.rank; i++)
        into->layout.shape.dim[i] = max_u64(into->layout.shape.dim[i], from->layout.shape.dim[i]);
    if (from->memory_type[0])
        snprintf(into->memory_type, sizeof into->memory_type, "%s", from->memory_type);
    for (const struct shape_tally *other = from->shapes; other < from->shapes + SHAPES_KEPT;
         other++) {
        struct shape_tally *own = into->shapes;
        qsort(into->shapes, SHAPES_KEPT, sizeof *own, by_calls);
        while (own < into->shapes + SHAPES_KEPT - 1 &&
               (own->irregular != other->irregular || !shape_equal(&own->shape, &other->shape)))
            own++;
        if (own->irregular == other->irregular && shape_equal(&own->shape, &other->shape))
            own->calls += other->calls;
        else if (other->calls > own->calls)
            *own = *other;
    }
}

static void put_selections(struct dataset_tally *tally, json_t *row)
{
    const char *text = "";
    double calls = (double)(tally->counts[COUNT_READS] + tally->counts[COUNT_WRITES]), counted = 0;
    qsort(tally->shapes, SHAPES_KEPT, sizeof *tally->shapes, by_calls);
    for (size_t i = 0; i < SHAPES_KEPT; i++)
        counted += (double)tally->shapes[i].calls;
    for (size_t i = 0; i < SHAPES_SHOWN && tally->shapes[i].calls; i++) {
        const struct shape_tally *kind = &tally->shapes[i];
        /* Where one shape is all that the sample saw, the sample's own size is no figure. */
        double share = (double)kind->calls /
                       (tally->shapes[SHAPES_KEPT - 1].calls ? fmax(calls, counted) : counted);
        json_t *out = add_object(put_array(row, KEY_selections));
        put_shape(out, KEY_shape, &kind->shape);
        put_flag(out, KEY_scattered, kind->irregular);
        put_real(out, KEY_share, share);
        text =
            text_join(text, ", ",
                      text_format("%s%s %.0f%%",
                                  kind->shape.rank ? label_shape(&kind->shape, "x").text : "scalar",
                                  kind->irregular ? " scattered" : "", 100 * share));
    }
    put_text(row, KEY_commonest, *text ? text : NULL);
}

static void add_row(struct dataset_tally *tally, json_t *rows)
{
    const uint64_t *counts = tally->counts;
    bool chunked = tally->layout.chunk.rank;
    json_t *row = add_object(rows);
    put_text(row, KEY_name, tally->name);
    put_text(row, KEY_file, tally->file);
    put_text(row, KEY_layout, storage_names[min_u64(tally->storage, STORAGE_VIRTUAL)]);
    put_shape(row, KEY_shape, &tally->layout.shape);
    put_shape(row, KEY_chunk, &tally->layout.chunk);
    put_text(row, KEY_type, tally->type);
    put_text(row, KEY_filter, tally->filter);
    put_count(row, KEY_cache_bytes, chunked ? tally->cache.bytes : UINT64_MAX);
    put_count(row, KEY_slots, chunked ? tally->cache.slots : UINT64_MAX);
    put_real(row, KEY_w0, chunked ? tally->cache.w0 : NAN);
    put_count(row, KEY_opens, counts[COUNT_OPENS]);
    put_count(row, KEY_calls, counts[COUNT_READS] + counts[COUNT_WRITES]);
    put_real(row, KEY_elapsed_s, (double)counts[COUNT_NS] / 1e9);
    put_count(row, KEY_requested_bytes, counts[COUNT_ASKED_READ] + counts[COUNT_ASKED_WRITTEN]);
    put_count(row, KEY_read_bytes, tally->io.read_bytes);
    put_count(row, KEY_written_bytes, tally->io.written_bytes);
    put_count(row, KEY_read_calls, tally->io.read_calls);
    put_count(row, KEY_write_calls, tally->io.write_calls);
    put_count(row, KEY_metadata_bytes,
              tally->io.metadata_read_bytes + tally->io.metadata_written_bytes);
    put_text(row, KEY_estimated,
             !counts[COUNT_SHARED_IO] ? NULL
             : counts[COUNT_READS]    ? keys_text(KEYS(KEY_read_bytes, KEY_read_calls,
                                                       KEY_written_bytes, KEY_write_calls))
                                      : keys_text(KEYS(KEY_written_bytes, KEY_write_calls)));
    put_selections(tally, row);
}

void datasets_report(const struct profile *profile, json_t *report)
{
    json_auto_t *alike = json_object();
    json_t *rows = put_array(report, KEY_datasets), *numbers;
    const char *key;
    double raw_bytes = get_real(get_value(report, KEY_summary), KEY_read_bytes) +
                       get_real(get_value(report, KEY_summary), KEY_written_bytes);
    for (size_t i = 0; i < profile->dataset_count; i++) {
        const struct dataset_tally *tally = &profile->datasets[i];
        json_array_append_new(
            put_named_array(
                alike, text_valid(text_format("%s\n%s", *tally->path ? tally->path : tally->file,
                                              tally->name))),
            json_integer((json_int_t)i));
        raw_bytes -= (double)(tally->io.read_bytes + tally->io.written_bytes);
    }
    /* Of a dataset that had several caches, the row shows the one under which it took longest. */
    json_object_foreach (alike, key, numbers) {
        const struct dataset_tally *longest = NULL;
        EACH (number, numbers) {
            const struct dataset_tally *tally = &profile->datasets[json_integer_value(number)];
            longest =
                !longest || tally->counts[COUNT_NS] > longest->counts[COUNT_NS] ? tally : longest;
        }
        if (!longest)
            return;
        struct dataset_tally sum = *longest;
        EACH (number, numbers)
            if (&profile->datasets[json_integer_value(number)] != longest)
                dataset_tally_merge(&sum, &profile->datasets[json_integer_value(number)]);
        add_row(&sum, rows);
    }
    rows_sort(rows, KEY_elapsed_s, DESCENDING);
    put_count(put_object(report, KEY_summary), KEY_unassigned_bytes, (uint64_t)fmax(0, raw_bytes));
    if (raw_bytes > 0)
        report_note(report,
                    text_format("%s of raw data is in the totals but in no dataset's row: H5Ocopy "
                                "moved it, or one call moved it for several datasets (marked ~).",
                                label_bytes(raw_bytes).text));
}
