/* Listing things once, in place of calls that each go through them all. */
#include "advice/cures/cures.h"

#include <string.h>

enum search { SEARCH_LINK, SEARCH_ATTRIBUTE, SEARCH_NAME, SEARCH_COUNT };

static const struct {
    const char *cause;
    struct wordings fix;
} searches[] = {
    [SEARCH_LINK] =
        {"goes through the group's members from the first, to reach the one with that number",
         {.fix = FIX_list_links,
          .in[INTERFACE_C] =
              "H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, take_name, &names);"
              " /* C: once, with the index and order that the loop had; it gives each name to your "
              "take_name */",
          .otherwise = "List the members once, by iterating, and open each by its name."}},
    [SEARCH_ATTRIBUTE] =
        {"sorts all the object's attributes, to reach the one with that number",
         {.fix = FIX_list_attributes,
          .in[INTERFACE_C] =
              "H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, take_name, &names);"
              " /* C: once, with the index and order that the loop had; it gives each name to your "
              "take_name */",
          .otherwise = "List the attributes once, by iterating, and open each by its name."}},
    [SEARCH_NAME] = {"searches the file for a path to an object that was reached by a reference",
                     {.fix = FIX_list_names,
                      .in[INTERFACE_H5PY] =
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

static enum search search_by(const char *function)
{
    if (strncmp(function, "H5A", 3) == 0)
        return SEARCH_ATTRIBUTE;
    if (strstr(function, "_by_idx"))
        return SEARCH_LINK;
    return strstr(function, "_name") ? SEARCH_NAME : SEARCH_COUNT;
}

static const char *function_of(const struct subject *subject, const struct bucket *bucket)
{
    return bucket->function == NO_FUNCTION ? "HDF5" : subject->run->functions[bucket->function];
}

/* One fix is for one kind. In a listing, each thing costs about a call and a look-up. */
static void propose(const struct subject *subject, struct proposal *proposal)
{
    struct bucket all = subject_sum(subject, ON(SEARCH));
    enum search kind = search_by(function_of(subject, &all));
    if (all.count < LEAST_REPEATS)
        return;

    EACH_BUCKET (bucket, subject, ON(SEARCH))
        if (search_by(function_of(subject, bucket)) == kind)
            claim_down_to(proposal, bucket, COST_LIBRARY,
                          (double)bucket->count * (usual_costs.access + usual_costs.visit));
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct bucket all = subject_sum(subject, ON(SEARCH));
    const char *function = function_of(subject, &all);
    enum search kind = search_by(function);

    finding->message = text_format(
        "Each call of %s %s, so it slows as they grow in number: such calls take %s in all.",
        function, searches[kind].cause, label_seconds(choice->claimed_s[COST_LIBRARY]).text);
    finding->action = "Listing them once";
    finding->fix = fix_worded(&searches[kind].fix, &subject->dataset, &subject->program);
}

const struct cure cure_list_once = {
    .code = "many-objects",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
