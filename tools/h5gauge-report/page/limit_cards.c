#include "h5gauge-report/page/internal.h"

#include "base/list.h"

#include <math.h>
#include <string.h>

#define FILTERS_NAMED 3

/* Moving so many times the bytes that were asked for needs a word, if they are many too. */
#define SURPRISING_FACTOR 2
#define SURPRISING_BYTES (4 * MIB)

struct card {
    const char *limit;
    const char *title;
    double seconds;
    const char *paragraphs[MOST_FILE_SYSTEMS + 2]; /* those that are NULL or "" are left out */
};

static double part_seconds(const struct program_results *program, enum key key)
{
    return get_real(get_value(program_summary(program), KEY_time), key);
}

/* That of the file system whose I/O took longest, or NULL. */
static const json_t *busiest_storage(const struct program_results *program)
{
    const json_t *busiest = NULL;
    double most_s = 0;

    for (size_t i = 0; i < program->storage_count; i++) {
        double io_s = get_real(get_value(program->storage_tests[i], KEY_storage), KEY_io_s);
        if (io_s > most_s) {
            busiest = program->storage_tests[i];
            most_s = io_s;
        }
    }
    return busiest;
}

/* Whether the costliest finding is that chunks go through the filters for nothing. Another codec
 * would then be the wrong cure. */
static bool filters_in_vain(const json_t *profile)
{
    static const char *const codes[] = {
        "cache-too-small", "chunk-exceeds-cache", "slot-collisions", "shape-mismatch",
        "reopened",        "flush-per-write",     "read-again",      NULL};
    const json_t *first = json_array_get(get_value(profile, KEY_findings), 0);

    return has_text(get_value(profile, KEY_summary), KEY_limit, LIMIT_CODEC) &&
           !get_flag(first, KEY_minor) && find_name(get_text(first, KEY_code), codes) >= 0;
}

const char *limit_headline(const struct program_results *program)
{
    const char *limit = get_text(program_summary(program), KEY_limit);
    const json_t *storage = busiest_storage(program);

    if (strcmp(limit, LIMIT_DISK) == 0 && !report_has_storage(program->profile)) {
        if (!storage)
            return "File I/O is the limit";
        if (storage_was_bypassed(storage))
            return "File I/O is the limit, though memory served it and not the disk";
    }
    if (filters_in_vain(program->profile))
        return "The codec is the limit, because it is given needless work";
    return *limit ? text_format("The %s is the limit", limit) : NULL;
}

static const char *counted(double count, const char *noun)
{
    return text_format("%s %s%s", label_count(count).text, noun, count == 1 ? "" : "s");
}

static const char *traffic_sentence(const json_t *summary)
{
    if (!has_value(summary, KEY_read_bytes))
        return "What was read and written could not be seen.";

    double read = get_real(summary, KEY_read_bytes) + get_real(summary, KEY_metadata_read_bytes);
    double written =
        get_real(summary, KEY_written_bytes) + get_real(summary, KEY_metadata_written_bytes);
    double requests = get_real(summary, KEY_read_calls) + get_real(summary, KEY_write_calls) +
                      get_real(summary, KEY_metadata_calls);

    const char *moved = read > 0 ? text_format("read %s", label_bytes(read).text) : "";
    if (written > 0)
        moved = text_join(moved, " and ", text_format("wrote %s", label_bytes(written).text));
    if (!*moved)
        return "No file was read or written.";
    return text_format("HDF5 %s, in %s.", moved, counted(requests, "request"));
}

static const char *excess_sentence(const json_t *profile)
{
    const json_t *summary = get_value(profile, KEY_summary);
    double moved = get_real(summary, KEY_read_bytes) + get_real(summary, KEY_written_bytes) -
                   get_real(summary, KEY_heap_bytes) - get_real(summary, KEY_unassigned_bytes);
    double requested = 0;
    EACH (dataset, get_value(profile, KEY_datasets))
        requested += get_real(dataset, KEY_requested_bytes);

    if (!(requested > 0 && moved > SURPRISING_FACTOR * requested + (double)SURPRISING_BYTES))
        return "";
    return text_format("The program asked for only %s. HDF5 moves whole chunks or blocks, and "
                       "moves them again once they have left its cache.",
                       label_bytes(requested).text);
}

static struct card disk_card(const struct program_results *program)
{
    const json_t *profile = program->profile;
    struct card card = {
        .limit = LIMIT_DISK,
        .title = "Disk",
        .seconds = part_seconds(program, KEY_io_s),
        .paragraphs = {text_join(traffic_sentence(program_summary(program)), " ",
                                 excess_sentence(profile))},
    };

    if (report_has_storage(profile))
        card.paragraphs[1] = text_format("The time is predicted, for %s.", storage_phrase(profile));
    else if (program->storage_count == 0)
        card.paragraphs[1] =
            "No storage was measured, so this may be the time of memory, a network or a disk.";
    for (size_t i = 0; i < program->storage_count; i++)
        card.paragraphs[2 + i] = storage_speed_text(program->storage_tests[i]);
    return card;
}

/* Those of the datasets whose chunks went through them. */
static const char *filters_in_use(const json_t *profile)
{
    struct names filters = {0};
    EACH (dataset, get_value(profile, KEY_datasets))
        if (get_real(get_value(dataset, KEY_time), KEY_filters_s) > 0)
            (void)names_add(&filters, get_text(dataset, KEY_filter));

    const char *list = "";
    for (size_t i = 0; i < min_u64(filters.count, FILTERS_NAMED); i++)
        list = text_format("%s%s%s", list, i > 0 ? ", " : "", filters.texts[i]);
    if (filters.count > FILTERS_NAMED)
        list = text_format("%s and others", list);

    names_free(&filters);
    return list;
}

static struct card codec_card(const struct program_results *program)
{
    const char *filters = filters_in_use(program->profile);
    struct card card = {
        .limit = LIMIT_CODEC, .title = "Codec", .seconds = part_seconds(program, KEY_filters_s)};

    if (*filters)
        card.paragraphs[0] = text_format("Compressing and decompressing chunks, with %s.", filters);
    else if (card.seconds > 0)
        card.paragraphs[0] = "Compressing and decompressing chunks.";
    else
        card.paragraphs[0] = "HDF5 spent no time on compression.";

    if (filters_in_vain(program->profile))
        card.paragraphs[1] = "It works on far more data than the program needs. Mend that, with "
                             "the first finding, before you try another codec.";
    if (has_value(get_value(program_summary(program), KEY_time), KEY_estimated))
        card.paragraphs[2] = "This time is an estimate, since this HDF5 runs its filters unseen.";
    return card;
}

static struct card metadata_card(const struct program_results *program)
{
    const json_t *summary = program_summary(program);
    size_t datasets = json_array_size(get_value(program->profile, KEY_datasets));
    struct card card = {
        .limit = LIMIT_METADATA,
        .title = "Metadata",
        .seconds = part_seconds(program, KEY_metadata_s),
        .paragraphs = {"Opening, creating and closing files, groups, datasets and attributes."},
    };

    if (has_value(summary, KEY_file_count))
        card.paragraphs[1] =
            text_format("The program used %s in %s.", counted((double)datasets, "dataset"),
                        counted(get_real(summary, KEY_file_count), "file"));
    return card;
}

static struct card code_card(const struct program_results *program)
{
    double program_s = part_seconds(program, KEY_program_s);
    double library_s = part_seconds(program, KEY_library_s);
    double calls = 0;
    EACH (row, report_rows(program->profile))
        calls += get_real(row, KEY_calls);

    return (struct card){
        .limit = LIMIT_CODE,
        .title = "Code",
        .seconds = program_s + library_s,
        .paragraphs = {text_format("%s outside HDF5: start-up, computing, and wrappers such as "
                                   "h5py.",
                                   label_seconds(program_s).text),
                       text_format("%s in the rest of HDF5, which selects, converts and copies "
                                   "data, over %s.",
                                   label_seconds(library_s).text, counted(calls, "call"))},
    };
}

static void write_card(const struct card *card, const json_t *summary, FILE *out)
{
    bool is_limit = has_text(summary, KEY_limit, card->limit);
    double share = card->seconds / time_parts_sum(get_value(summary, KEY_time));

    fputs(is_limit ? "<div class=\"limit\">\n" : "<div>\n", out);
    html_element("h3", text_format("%s%s", card->title, is_limit ? ": the limit" : ""), out);
    html_element("strong",
                 text_format("%s, %.0f%%", label_seconds(card->seconds).text, 100 * share), out);

    for (size_t i = 0; i < COUNT_OF(card->paragraphs); i++)
        if (card->paragraphs[i] && *card->paragraphs[i])
            html_element("p", card->paragraphs[i], out);
    fputs("</div>\n", out);
}

/* "" if the limit has the largest share. */
static const char *why_limit_is_smaller(const struct card *cards, size_t count,
                                        const json_t *summary)
{
    const struct card *largest = cards;
    for (const struct card *card = cards; card < cards + count; card++)
        if (card->seconds > largest->seconds)
            largest = card;

    if (!has_value(summary, KEY_limit) || has_text(summary, KEY_limit, largest->limit))
        return "";
    if (strcmp(largest->limit, LIMIT_CODE) == 0)
        return "The code has the largest share, but most of the run is spent in or around its HDF5 "
               "calls, and the limit is the largest part of those. Fewer calls also save a "
               "wrapper's time, which is counted under Code.";
    if (time_parts_overlap(summary))
        return "These times are summed over threads and processes that worked side by side. The "
               "verdict goes by the clock, on which their time in HDF5 counts for less.";
    return "The code is the limit all the same: either HDF5 takes under half of the run, or the "
           "number of calls is what causes that time.";
}

void limit_cards_write(const struct program_results *program, FILE *out)
{
    ARENA_SCOPE;
    const struct card cards[] = {disk_card(program), codec_card(program), metadata_card(program),
                                 code_card(program)};

    fputs("<div class=\"limits\">\n", out);
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        write_card(&cards[i], program_summary(program), out);
    fputs("</div>\n", out);

    const char *why = why_limit_is_smaller(cards, COUNT_OF(cards), program_summary(program));
    if (*why)
        html_element("p", why, out);
}
