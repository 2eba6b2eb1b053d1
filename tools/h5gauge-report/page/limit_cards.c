#include "h5gauge-report/page/internal.h"

#include <math.h>
#include <string.h>

#define FILTERS_NAMED 3

struct card {
    const char *limit;
    const char *title;
    double seconds;
    const char *paragraphs[MOST_FILE_SYSTEMS + 2]; /* those that are NULL or "" are left out */
};

static double part_seconds(const struct program_results *program, enum key key)
{
    return get_real(time_parts_of(program_summary(program)), key);
}

/* What the program did on the file system whose I/O took longest, or NULL. */
static const json_t *busiest_storage(const struct program_results *program)
{
    const json_t *busiest = NULL;

    for (size_t i = 0; i < program->storage_count; i++) {
        const json_t *use = get_value(program->storage_tests[i], KEY_storage);
        if (get_real(use, KEY_io_s) > (busiest ? get_real(busiest, KEY_io_s) : 0))
            busiest = use;
    }
    return busiest;
}

const char *limit_headline(const struct program_results *program)
{
    const char *limit = get_text(program_summary(program), KEY_limit);
    const json_t *storage = busiest_storage(program);

    if (strcmp(limit, LIMIT_DISK) == 0 && !report_has_storage(program->profile)) {
        if (!has_value(storage, KEY_bypassed))
            return "File I/O is the limit";
        if (get_flag(storage, KEY_bypassed))
            return "File I/O is the limit, though memory served it and not the disk";
    }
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

static const char *demand_sentence(const json_t *profile)
{
    double bytes = 0;
    EACH (dataset, get_value(profile, KEY_datasets))
        bytes += get_real(dataset, KEY_requested_bytes);

    return bytes > 0
               ? text_format("The program's reads and writes were of %s.", label_bytes(bytes).text)
               : "";
}

static const char *storage_speed_text(const json_t *test)
{
    const json_t *use = get_value(test, KEY_storage);
    const char *place = text_format("%s (%s)", get_text(use, KEY_path),
                                    get_text(report_environment(test), KEY_file_system));
    struct storage_speed speed = storage_speed_of(test);

    if (speed.is_memory)
        return text_format("%s is in memory, so no disk had a part.", place);
    if (!speed.is_device)
        return text_format("The storage of %s could not be told from its cache.", place);

    const char *latency = "";
    if (speed.latency_s > 0)
        latency =
            text_format(", and takes %s for a small request", label_seconds(speed.latency_s).text);
    return text_format("The storage of %s %s %s%s. %s", place,
                       has_text(report_parameters(test), KEY_op, "write") ? "writes" : "reads",
                       label_rate(speed.bytes_per_s).text, latency, get_text(use, KEY_verdict));
}

static struct card disk_card(const struct program_results *program)
{
    const json_t *profile = program->profile;
    struct card card = {
        .limit = LIMIT_DISK,
        .title = "Disk",
        .seconds = part_seconds(program, KEY_io_s),
        .paragraphs = {text_join(traffic_sentence(program_summary(program)), " ",
                                 demand_sentence(profile))},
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

    if (has_value(get_value(program_summary(program), KEY_time), KEY_estimated))
        card.paragraphs[1] = "This time is an estimate, since this HDF5 runs its filters unseen.";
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
    double program_s =
        part_seconds(program, KEY_program_s) + fmax(0, part_seconds(program, KEY_wrapper_s));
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
    double share = card->seconds / time_parts_sum(time_parts_of(summary));

    fputs(is_limit ? "<div class=\"limit\">\n" : "<div>\n", out);
    html_element("h3", text_format("%s%s", card->title, is_limit ? ": the limit" : ""), out);
    html_element("strong",
                 text_format("%s, %.0f%%", label_seconds(card->seconds).text, 100 * share), out);

    for (size_t i = 0; i < COUNT_OF(card->paragraphs); i++)
        if (card->paragraphs[i] && *card->paragraphs[i])
            html_element("p", card->paragraphs[i], out);
    fputs("</div>\n", out);
}

void limit_cards_write(const struct program_results *program, FILE *out)
{
    ARENA_SCOPE;
    const struct card cards[] = {disk_card(program), codec_card(program), metadata_card(program),
                                 code_card(program)};
    const json_t *summary = program_summary(program);
    const struct card *largest = cards;

    fputs("<div class=\"limits\">\n", out);
    for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++) {
        write_card(card, summary, out);
        if (card->seconds > largest->seconds)
            largest = card;
    }
    fputs("</div>\n", out);

    if (has_value(summary, KEY_limit) && !has_text(summary, KEY_limit, largest->limit))
        html_element("p",
                     "The limit need not have the largest share. The verdict goes "
                     "by what causes a time. These shares go by where it is spent, with a "
                     "wrapper's time under Code.",
                     out);
}
