/* The rules about the objects of a file. */
#include "advice/phrases.h"
#include "advice/rules.h"
#include "advice/savings.h"

#include <math.h>

/* A dataset is small if it holds less than this, and is read or written at most so often for each
 * open. */
#define SMALL_DATASET_BYTES (32 * KIB)
#define MOST_CALLS_PER_OPEN 8

/* So many are many: in a run, where their time decides, and in a file. */
#define LEAST_USED_OBJECTS 200
#define LEAST_STORED_OBJECTS 1000

/* In the old format, so many attributes of one object, or links in one group, are slow. */
#define LEAST_CROWDED_ATTRIBUTES 100
#define LEAST_CROWDED_LINKS 2000

#define LEAST_OBJECT_BYTES 8 /* well under what any group or attribute takes in a file */

#define USUAL_ATTRIBUTE_NS 12000 /* to create or open one, use it and close it */
#define SLOW_ATTRIBUTE_FACTOR 2

static double excess_attribute_ns(const struct file_usage *usage)
{
    const struct activity *attributes = &usage->activity[FILE_ATTRIBUTES];

    return (double)attributes->ns - USUAL_ATTRIBUTE_NS * (double)attributes->count;
}

bool attributes_are_slow(const struct run *run, const struct file_usage *usage)
{
    const struct activity *attributes = &usage->activity[FILE_ATTRIBUTES];
    double excess_s = excess_attribute_ns(usage) / NS_PER_S * run->hdf5_scale;

    return attributes->ns > attributes->count * USUAL_ATTRIBUTE_NS * SLOW_ATTRIBUTE_FACTOR &&
           is_worth_saving(&(struct evidence){.run = run}, excess_s);
}

/* 1.8's format is enough, and unlike 1.10's it does not mark a file as open across a crash. */
static const struct wordings newer_format = {
    .in[INTERFACE_C] = "H5Pset_libver_bounds(fapl, H5F_LIBVER_V18, H5F_LIBVER_LATEST); /* C: then "
                       "give fapl to H5Fcreate */",
    .in[INTERFACE_FORTRAN] = "call h5pset_libver_bounds_f(fapl, H5F_LIBVER_V18_F, "
                             "H5F_LIBVER_LATEST_F, error) ! Fortran: then give it as access_prp",
    .in[INTERFACE_H5PY] = "f = h5py.File(path, mode, libver=(\"v108\", \"latest\"))  # h5py: where "
                          "the object is created",
    .otherwise = "Keep those values in one table or dataset, and not in an attribute each.",
};

static const char *crowded_attributes_phrase(const struct largest_objects *crowding)
{
    return text_format("%s has %s attributes in a version 1 header, where each use searches them, "
                       "and each change may move them, one by one.",
                       crowding->attributes.name,
                       label_count((double)crowding->attributes.count).text);
}

static bool has_crowded_attributes(const struct evidence *evidence)
{
    return evidence->crowding && evidence->crowding->attributes.count >= LEAST_CROWDED_ATTRIBUTES;
}

static bool old_format_costs_time(const struct evidence *evidence, struct finding *finding)
{
    const struct files_usage *files = evidence->files;
    if (!has_crowded_attributes(evidence) || !attributes_are_slow(evidence->run, &files->usage))
        return false;

    const struct activity *attributes = &files->usage.activity[FILE_ATTRIBUTES];
    finding->dataset = evidence->crowding->attributes.name;
    finding->site = files->sites[FILE_ATTRIBUTES].place;
    finding->saving_s = saving_in_hdf5(evidence, excess_attribute_ns(&files->usage));
    finding->message =
        text_format("%s Attributes take %s in all. The format of HDF5 1.8 indexes them.",
                    crowded_attributes_phrase(evidence->crowding), label_ns(attributes->ns).text);

    if (files->usage.written)
        finding->fix =
            wording_for(&newer_format, &files->sites[FILE_ATTRIBUTES], evidence->dataset);
    else
        finding->plan = (struct plan){.repacks = true, .renews_format = true};
    return true;
}

static bool old_format_will_be_slow(const struct evidence *evidence, struct finding *finding)
{
    const struct largest_objects *crowding = evidence->crowding;
    const char *message = "";

    if (crowding && crowding->links.count >= LEAST_CROWDED_LINKS) {
        finding->dataset = crowding->links.name;
        message = text_format(
            "%s has %s members in the old format, which reads all their names (%s) to find one.",
            crowding->links.name, label_count((double)crowding->links.count).text,
            label_bytes((double)crowding->links.bytes).text);
    }
    if (has_crowded_attributes(evidence)) {
        finding->dataset = crowding->attributes.name;
        message = text_join(crowded_attributes_phrase(crowding), *message ? " " : "", message);
    }
    if (!*message)
        return false;

    finding->message = text_format("%s The format of HDF5 1.8 indexes them.", message);
    finding->fix = fix_worded(&newer_format, evidence->dataset, &evidence->program);
    finding->is_warning = true;
    return true;
}

bool find_old_format(const struct evidence *evidence, struct finding *finding)
{
    if (evidence->files)
        return old_format_costs_time(evidence, finding);
    return old_format_will_be_slow(evidence, finding);
}

bool dataset_is_small(const struct dataset *dataset, const struct usage *usage)
{
    if (layout_bytes(&dataset->layout) >= SMALL_DATASET_BYTES ||
        is_pytables_index(dataset->file, dataset->name))
        return false;
    return !usage || (usage_transfers(usage) <= MOST_CALLS_PER_OPEN * usage->sessions &&
                      usage->sessions <= MOST_CALLS_PER_OPEN * usage->processes);
}

static const char *stack_in_c(const struct shape *block)
{
    return text_format(
        "hid_t space = H5Screate_simple(%u, (hsize_t[]){count%s%s}, NULL); /* C: blocks is an "
        "array of so many */\n"
        "hid_t all = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT); "
        "/* C */\n"
        "H5Dwrite(all, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, blocks); H5Dclose(all); "
        "H5Sclose(space); /* C: once, for all the blocks */",
        block->rank + 1, block->rank ? ", " : "", block->rank ? label_shape(block, ", ").text : "");
}

static const char *fix_few_objects(const struct small_datasets *small)
{
    struct wordings wordings = {
        .in[INTERFACE_H5PY] =
            "f[\"values\"], f[\"ends\"] = numpy.concatenate(blocks), numpy.cumsum([len(b) for b in "
            "blocks])  # h5py: once, for all the blocks",
        .in[INTERFACE_PANDAS] =
            "store.put(key, pandas.concat(frames, keys=names))  # pandas: once, for the frames "
            "that have the same columns and dtypes, with the format and data_columns that they had",
        .otherwise = "Store them end to end in one dataset, and where each ends in another.",
    };
    if (!small->of_one_shape && small->example->layout.shape.rank > 0)
        return wording_for(&wordings, &small->site, small->example);

    if (small->site.interface == INTERFACE_C)
        wordings.in[INTERFACE_C] = stack_in_c(&small->example->layout.shape);
    wordings.in[INTERFACE_H5PY] = "f[name] = numpy.stack(blocks)  # h5py: once, for all the blocks";
    wordings.in[INTERFACE_PYTABLES] =
        "f.create_array(where, name, numpy.stack(blocks))  # PyTables: once, for all the blocks";

    /* xarray.concat would give all the parts the first one's packing and units. */
    wordings.otherwise =
        "Store those that have one type, packing and fill value in one dataset with "
        "one more axis, and write many in each call.";
    return wording_for(&wordings, &small->site, small->example);
}

static void blame_small_datasets(const struct small_datasets *small, const char *cost,
                                 struct finding *finding)
{
    finding->file = small->example->file;
    finding->dataset = small->example->name;
    finding->alike = small->largest_group;
    finding->site = small->site.place;
    finding->message =
        text_format("%s datasets hold %s each. %s", label_count((double)small->count).text,
                    label_bytes((double)small->bytes / (double)small->count).text, cost);
    finding->fix = fix_few_objects(small);
}

static const char *consequences_of_joining(const struct small_datasets *small)
{
    if (small->usage.writes == 0)
        return "The change is for the program that writes them, and their readers must change too.";

    return text_format("Store any attribute of theirs as one more dataset, with a row for each. "
                       "The file's readers must change too, and a crash loses what still waits in "
                       "memory (up to %s).",
                       label_bytes((double)small->bytes).text);
}

static bool small_datasets_cost_time(const struct evidence *evidence, struct finding *finding)
{
    const struct small_datasets *small = evidence->small_datasets;
    if (!small || small->count < LEAST_USED_OBJECTS)
        return false;

    /* What the objects cost cannot be told until the file stays open. */
    if (find_file_reopened(evidence, &(struct finding){0}))
        return false;

    const struct usage *usage = &small->usage;
    double needed_ns =
        bulk_ns(usage_requested_bytes(usage)) + bulk_filters_ns(usage) + (double)usage->flush_ns;
    finding->saving_s = seconds_of_calls(evidence, &small->site, usage) +
                        saving_in_hdf5(evidence, (double)usage->lead_in.metadata_ns) -
                        saving_in_hdf5(evidence, needed_ns);

    /* So many files hold little else. */
    const struct file_usage *files = &evidence->files->usage;
    if (evidence->alike.members >= LEAST_USED_OBJECTS &&
        2 * usage_requested_bytes(usage) >= evidence->files->requested_bytes)
        finding->saving_s += saving_in_hdf5(evidence, (double)files->activity[FILE_OPENING].ns);

    blame_small_datasets(
        small,
        text_format("%s each, with its groups and attributes, takes %s, whatever it holds. %s",
                    usage->writes ? "Making" : "Opening",
                    label_seconds(finding->saving_s / (double)small->count).text,
                    consequences_of_joining(small)),
        finding);
    return is_worth_saving(evidence, finding->saving_s);
}

/* What a program does with groups, attributes and datasets, apart from their elements. */
struct object_uses {
    uint64_t count, ns;
    const struct call_site *site;
    double saving_s;
    bool are_repeated; /* too little metadata was moved for each to be another object */
};

static bool find_object_uses(const struct evidence *evidence, struct object_uses *uses)
{
    const struct files_usage *files = evidence->files;
    const struct activity *objects = &files->usage.activity[FILE_OBJECTS];
    struct activity attributes = files->usage.activity[FILE_ATTRIBUTES];
    if (old_format_costs_time(evidence, &(struct finding){0}))
        attributes = (struct activity){0};

    /* A dataset that is opened again and again has a finding of its own. */
    uses->count = objects->count + attributes.count;
    if (uses->count < LEAST_STORED_OBJECTS + files->reopened_datasets ||
        usage_reopens_files(&files->usage))
        return false;

    /* A wrapper may use attributes for each small call. */
    enum file_activity most = objects->ns > attributes.ns ? FILE_OBJECTS : FILE_ATTRIBUTES;
    if (files->site_is_blamed[most])
        return false;

    double share = 1 - (double)files->reopened_datasets / (double)uses->count;
    uses->site = &files->sites[most];
    uses->ns = objects->ns + attributes.ns;
    uses->saving_s = share * (saving_in_hdf5(evidence, (double)uses->ns) +
                              wrapper_seconds_beside(evidence, uses->site, uses->ns));
    uses->are_repeated =
        files->usage.request_bytes > 0 &&
        files->usage.request_bytes < files->raw_bytes + LEAST_OBJECT_BYTES * uses->count;
    return is_worth_saving(evidence, uses->saving_s);
}

/* As where a program walks a file, or keeps its values in attributes. */
static bool other_objects_cost_time(const struct evidence *evidence, struct finding *finding)
{
    static const struct wordings one_table = {
        .otherwise =
            "Keep what these objects tell in one table, with a row for each, and move that whole.",
    };

    struct object_uses uses;
    if (!find_object_uses(evidence, &uses) || uses.are_repeated)
        return false;

    finding->site = uses.site->place;
    finding->saving_s = uses.saving_s;
    finding->message = text_format(
        "%s groups, datasets and attributes are made or opened, which takes %s in HDF5.",
        label_count((double)uses.count).text, label_ns(uses.ns).text);
    finding->fix = wording_for(&one_table, uses.site, evidence->dataset);
    return true;
}

bool objects_are_used_again(const struct evidence *evidence, struct finding *finding)
{
    static const struct wordings keep_them = {
        .otherwise = "Get those groups, names and attributes once before the loop, and keep them "
                     "in variables. Write an attribute that changes once, after it.",
    };

    struct object_uses uses;
    if (!find_object_uses(evidence, &uses) || !uses.are_repeated ||
        evidence->files->usage.changed_by_others || has_live_readers(evidence) ||
        find_many_objects(evidence, &(struct finding){0}))
        return false;

    finding->site = uses.site->place;
    finding->saving_s = uses.saving_s;
    finding->message = text_format(
        "The same few groups or attributes are opened %s times, which takes %s in "
        "HDF5.%s",
        label_count((double)uses.count).text, label_ns(uses.ns).text,
        evidence->program.writes ? " An attribute that waits in a variable is lost in a crash."
                                 : "");
    finding->fix = wording_for(&keep_them, uses.site, evidence->dataset);
    return true;
}

static bool small_datasets_will_be_slow(const struct evidence *evidence, struct finding *finding)
{
    const struct small_datasets *small = evidence->small_datasets;
    if (!small || small->count < LEAST_STORED_OBJECTS)
        return false;

    blame_small_datasets(small,
                         "Opening one takes longer than reading it, and on slow storage several "
                         "requests. If they are joined, their readers must change too.",
                         finding);
    finding->is_warning = true;
    return true;
}

bool find_many_objects(const struct evidence *evidence, struct finding *finding)
{
    if (!evidence->files)
        return small_datasets_will_be_slow(evidence, finding);

    /* Searches are a part of what the objects cost, and the easiest to do without. */
    struct finding of_searches = *finding;
    struct finding of_objects = *finding;
    bool has_objects = small_datasets_cost_time(evidence, &of_objects);
    if (!has_objects) {
        of_objects = *finding;
        has_objects = other_objects_cost_time(evidence, &of_objects);
    }

    bool has_searches = searches_cost_time(evidence, &of_searches) &&
                        (!has_objects || 3 * of_searches.saving_s > of_objects.saving_s);
    *finding = has_searches ? of_searches : of_objects;
    return has_searches || has_objects;
}
