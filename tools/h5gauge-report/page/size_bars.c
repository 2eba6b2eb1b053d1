/* A picture of where an audited file's bytes are. Each bar lies within that of its group. */
#include "h5gauge-report/page/internal.h"

static void write_place(const struct place *place, double file_bytes, FILE *out)
{
    fputs("<div class=\"bar\"><div>", out);
    html_element("span", place_title(place), out);
    html_element("b", label_bytes(place->bytes).text, out);
    fprintf(out,
            "</div><svg role=\"img\"><rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" "
            "height=\"100%%\"/></svg></div>\n",
            place->is_group ? "group" : "dataset", 100 * place->start_bytes / file_bytes,
            100 * place->bytes / file_bytes);
}

void size_bars_write(const json_t *report, FILE *out)
{
    ARENA_SCOPE;
    const json_t *totals = largest_file(report);
    double file_bytes = get_real(totals, KEY_file_bytes);

    struct largest_places places;
    largest_places_find(report, totals, &places);
    if (places.count == 0)
        return;

    html_element("h3",
                 text_format("The largest groups and datasets in the %s of %s",
                             label_bytes(file_bytes).text, get_text(totals, KEY_file)),
                 out);
    for (size_t i = 0; i < places.count; i++)
        write_place(&places.items[i], file_bytes, out);
    if (has_value(totals, KEY_shrunk))
        html_element("p", shrunk_sentence(totals), out);
}
