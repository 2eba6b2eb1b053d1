#include "h5prof/output/internal.h"

#include <math.h>
#include <stdlib.h>

#define MOST_FILES 1000

static int by_falling_io_time(const void *left, const void *right)
{
    const struct file_total *a = *(const struct file_total *const *)left;
    const struct file_total *b = *(const struct file_total *const *)right;

    return compare_u64(&b->usage.io_ns, &a->usage.io_ns);
}

static void add_file(json_t *rows, const struct file_totals *files, const struct file_total *total)
{
    ARENA_SCOPE;
    struct profiled_file file = total->file;
    file_totals_name_apart(files, &file);

    json_t *row = add_object(rows);
    put_text(row, KEY_file, file.name);
    put_text(row, KEY_path, *file.path ? file.path : NULL);
    put_flag(row, KEY_written, total->usage.written);
    put_count(row, KEY_opens, total->usage.opens);

    /* Every open makes some, so with none its driver was not watched. */
    bool seen = total->usage.requests > 0;
    put_count(row, KEY_requests, seen ? total->usage.requests : UNKNOWN);
    put_count(row, KEY_bytes, seen ? total->usage.request_bytes : UNKNOWN);
    put_real(row, KEY_io_s, seen ? (double)total->usage.io_ns / NS_PER_S : NAN);
}

void report_add_files(json_t *report, const struct profile *profile)
{
    ARENA_SCOPE;
    const struct file_totals *files = &profile->files;
    json_t *rows = put_array(report, KEY_files);
    put_count(put_object(report, KEY_summary), KEY_file_count, files->count);

    const struct file_total **order =
        arena_new(arena_current(), files->count, sizeof(struct file_total *));
    if (!order)
        return;
    for (size_t i = 0; i < files->count; i++)
        order[i] = &files->items[i];
    qsort(order, files->count, sizeof(struct file_total *), by_falling_io_time);

    for (size_t i = 0; i < min_u64(files->count, MOST_FILES); i++)
        add_file(rows, files, order[i]);
}
