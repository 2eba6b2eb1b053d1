/* The rules about looking things up, and about building what speeds that up. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

/* Searches are to blame if they are so many, and take a third of the time of all calls on objects,
 * or on attributes. Finding each by its name would take at most this much of that. */
#define LEAST_SEARCHES 20
#define SEARCH_TIME_DIVISOR 3
#define SHARE_LEFT_BY_LISTING 0.1

/* Indexes that take less of the run are taken to be worth their cost. */
#define LEAST_INDEXING_SHARE 0.2

static const struct {
    const char *cause;
    struct wordings fix;
} searches[] = {
    [SEARCH_LINK] =
        {"goes through the group's members from the first, to reach the one with that number",
         {.in[INTERFACE_C] =
              "H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, take_name, &names);"
              " /* C: once, with the index and order that the loop had; it gives each name to your "
              "take_name */",
          .otherwise = "List the members once, by iterating, and open each by its name."}},
    [SEARCH_ATTRIBUTE] =
        {"sorts all the object's attributes, to reach the one with that number",
         {.in[INTERFACE_C] =
              "H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, take_name, &names);"
              " /* C: once, with the index and order that the loop had; it gives each name to your "
              "take_name */",
          .otherwise = "List the attributes once, by iterating, and open each by its name."}},
    [SEARCH_NAME] = {"searches the file for a path to an object that was reached by a reference",
                     {.in[INTERFACE_H5PY] =
                          "names = {hash(f[\"/\"]): \"/\"}; f.visititems(lambda name, item: "
                          "names.update({hash(item): "
                          "\"/\" + name}))"
                          "  # h5py: once; then names[hash(item)] in place of item.name",
                      .otherwise =
                          "Visit the file once, and keep each object's path by its address."}},
    [SEARCH_COUNT] = {"counts them all again",
                      {.otherwise =
                           "Count them once before the loop, and keep the count yourself."}},
};

bool searches_cost_time(const struct evidence *evidence, struct finding *finding)
{
    const struct searches *done = &evidence->files->searches;
    enum file_activity which = done->kind == SEARCH_ATTRIBUTE ? FILE_ATTRIBUTES : FILE_OBJECTS;
    if (done->calls < LEAST_SEARCHES ||
        done->ns < evidence->files->usage.activity[which].ns / SEARCH_TIME_DIVISOR)
        return false;

    const struct call_site *site = &evidence->files->sites[which];
    finding->site = site->place;
    finding->saving_s = saving_in_hdf5(evidence, (1 - SHARE_LEFT_BY_LISTING) * (double)done->ns);
    finding->message = text_format(
        "Each call of %s %s, so it slows as they grow in number: %s calls take %s each.",
        done->function, searches[done->kind].cause, label_count((double)done->calls).text,
        label_ns(done->ns / done->calls).text);
    finding->fix = wording_for(&searches[done->kind].fix, site, evidence->dataset);
    return finding->saving_s >= LEAST_SAVED_SHARE * evidence->run->elapsed_s;
}

/* PyTables builds one only when it is told to, but pandas unless it is told not to. */
bool find_table_index(const struct evidence *evidence, struct finding *finding)
{
    const struct usage *usage = evidence->built_indexes;
    if (evidence->program.site.interface != INTERFACE_PANDAS)
        return false;

    /* Between these calls, PyTables sorts the columns. */
    uint64_t hdf5_ns =
        time_parts_ns(&usage->time) + usage->lead_in.metadata_ns + usage->lead_in.library_ns;
    double sorting_s = (double)usage->lead_in.program_ns / NS_PER_S * evidence->run->program_scale;
    finding->saving_s = saving_in_hdf5(evidence, (double)hdf5_ns) + sorting_s;

    finding->message = text_format(
        "pandas builds an index of the table's own index and of each data column, which takes %s. "
        "Without them a select with where= gives the same rows, but scans the table; "
        "create_table_index adds one later, for just the columns that need it.",
        label_seconds(finding->saving_s).text);
    finding->fix = "options = dict(index=False)  # pandas: to_hdf(..., **options), or append";
    return finding->saving_s >= LEAST_INDEXING_SHARE * evidence->run->elapsed_s &&
           is_worth_saving(evidence, finding->saving_s);
}
