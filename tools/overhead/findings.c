/* What is worth changing in an audited file. */
#include "audit.h"

#include <math.h>

/* Waste matters when it is both this much and this share of what it comes with. */
#define LEAST_WASTE (128.0 * KIB)
#define LEAST_SHARE 0.15
#define GOOD_CHUNK_BYTES (64 * KIB)
#define EMPTY_INDEX_BYTES 3000.0

static bool matters(double waste, double beside)
{
    return waste >= LEAST_WASTE && waste >= LEAST_SHARE * beside;
}

static void add(json_t *report, const struct subject *subject, const char *code,
                const char *message, const char *fix, double saving)
{
    json_t *finding = report_add_finding(report, code, subject->dataset, message, fix);
    put_text(finding, KEY_file, subject->file);
    put_count(finding, KEY_saving_bytes, saving >= 0 ? (uint64_t)saving : UINT64_MAX);
}

/* The nearest layout whose chunks share each axis out evenly and are not small. The last axes grow
 * first. */
static struct layout mended(const struct layout *present)
{
    struct layout layout = *present;
    struct shape grid = layout_grid(present);
    for (unsigned i = 0; i < grid.rank; i++)
        layout.chunk.dim[i] = ceil_div(layout.shape.dim[i], grid.dim[i]);
    for (unsigned i = grid.rank; i-- > 0;)
        while (grid.dim[i] > 1 && layout_chunk_bytes(&layout) < GOOD_CHUNK_BYTES) {
            grid.dim[i] /= 2;
            layout.chunk.dim[i] = ceil_div(layout.shape.dim[i], grid.dim[i]);
        }
    return layout;
}

static void add_rechunking(const struct audited *audited, json_t *report)
{
    const struct layout *layout = &audited->description.layout;
    struct layout better = mended(layout);
    double stored = (double)audited->allocation.bytes, index = (double)audited->index_bytes,
           chunks = (double)layout_chunks(&better);
    /* Filters squeeze padding to next to nothing, and what they make of larger chunks cannot be
     * known. */
    double padding = layout->filtered || audited->padding_bytes == UINT64_MAX
                         ? 0
                         : (double)audited->padding_bytes;
    double after = (layout->filtered ? stored : chunks * (double)layout_chunk_bytes(&better)) +
                   EMPTY_INDEX_BYTES + chunks * (32 + 8.0 * better.chunk.rank);
    double saving = stored + index - after;
    if (saving < LEAST_WASTE / 2 ||
        (layout->filtered && 2 * audited->allocation.chunks < layout_chunks(layout)))
        return;
    const char *cure = text_format("Chunks of %s would save about %s.",
                                   label_shape(&better.chunk, "x").text, label_bytes(saving).text);
    const char *fix = snippet_rechunk(&audited->subject, &better.chunk);
    if (matters(index, stored))
        add(report, &audited->subject, "tiny-chunks",
            text_format("Its %s chunks of %s each need %s of index for %s of data. %s",
                        label_count((double)audited->allocation.chunks).text,
                        label_bytes((double)layout_chunk_bytes(layout)).text,
                        label_bytes(index).text, label_bytes(stored).text, cure),
            fix, saving);
    if (matters(padding, stored))
        add(report, &audited->subject, "edge-padding",
            text_format("Its %s chunks overhang its %s shape, and are stored whole: %s of %s is "
                        "padding. %s",
                        label_shape(&layout->chunk, "x").text,
                        label_shape(&layout->shape, "x").text, label_bytes(padding).text,
                        label_bytes(stored).text, cure),
            fix, saving);
}

void findings_for_dataset(const struct audited *audited, const struct cache *usual, json_t *report)
{
    const struct layout *layout = &audited->description.layout;
    uint64_t bytes = layout_chunk_bytes(layout);
    if (!audited->allocation.chunks || !audited->description.elements)
        return;
    add_rechunking(audited, report);
    if (bytes <= usual->bytes)
        return;
    struct cache cache = {ceil_div(bytes, MIB) * MIB, usual->slots, usual->w0};
    const char *cost =
        layout->filtered
            ? text_format("every partial read puts a whole chunk through the filters again; a "
                          "cache of %s saves that %s for each read after the first",
                          label_bytes((double)cache.bytes).text, label_bytes((double)bytes).text)
            : text_format("reads go to the file for each piece of a chunk that they select; a "
                          "cache of %s saves all but one call for each chunk",
                          label_bytes((double)cache.bytes).text);
    add(report, &audited->subject, "chunk-exceeds-cache",
        text_format(
            "A chunk (%s) is larger than this HDF5's default cache (%s), so %s. Windows that span "
            "several chunks need more: chunk --advise finds how much.",
            label_bytes((double)bytes).text, label_bytes((double)usual->bytes).text, cost),
        snippet_cache(&audited->subject, &cache), NAN);
}

void findings_for_file(const struct subject *subject, const json_t *totals, json_t *report)
{
    double unused = get_real(totals, KEY_remainder_bytes), size = get_real(totals, KEY_file_bytes);
    if (matters(unused, size))
        add(report, subject, "free-space",
            text_format(
                "%s of the file's %s belongs to no object, as happens when objects are deleted or "
                "compressed chunks rewritten. A fresh copy would save about that much.",
                label_bytes(unused).text, label_bytes(size).text),
            snippet_repack(subject), unused);
}
