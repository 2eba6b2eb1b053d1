/* Fewer and larger requests: by pages, by fetching the whole file, or by reading ahead. */
#include "advice/cures/cures.h"

#include <math.h>
#include <string.h>

/* Storage that is slow, and not described. Only the ratio of the two matters. */
static const struct storage_profile distant_storage = {.latency_s = 1e-3, .bytes_per_s = 100e6};

enum way { NO_WAY, BY_PAGES, WHOLE_FILE, READING_AHEAD };

struct fetching {
    enum way way;
    struct request_count count;
};

static bool is_url(const struct dataset *whole)
{
    return !has_local_file(whole) && *whole->file != '<' && strstr(whole->file, "://");
}

static const char *fix_load_whole(const struct subject *subject)
{
    struct wordings wordings = {
        .in[INTERFACE_H5PY] = "import io; f = h5py.File(io.BytesIO(source.read()))  # h5py: source "
                              "is the file object, newly opened",
        .in[INTERFACE_XARRAY] =
            "import io; data = xarray.open_dataset(io.BytesIO(source.read()))  "
            "# xarray: with the arguments that it had; source is the file object, newly opened",
        .otherwise = "Copy the file to a local disk or into memory, and open the copy.",
    };
    if (is_url(&subject->dataset))
        wordings = (struct wordings){.otherwise = wordings.otherwise};
    if (!has_local_file(&subject->dataset))
        return fix_worded(&wordings, &subject->dataset, &subject->program);

    wordings.in[INTERFACE_C] =
        "H5Pset_fapl_core(fapl, 1 << 20, 0); /* C: then give fapl to H5Fopen */";
    wordings.in[INTERFACE_H5PY] = "f = h5py.File(path, \"r\", driver=\"core\")  # h5py";
    wordings.in[INTERFACE_XARRAY] = NULL;
    return fix_worded(&wordings, &subject->dataset, &subject->program);
}

static double seconds_of(const struct subject *subject, struct request_count count)
{
    const struct storage_profile *given = &subject->run->storage;

    return request_count_seconds(storage_is_given(given) ? given : &distant_storage, count);
}

static struct request_count requests_now(const struct subject *subject)
{
    struct bucket all = subject_sum(subject, ON_ALL);

    return (struct request_count){.requests =
                                      (double)(file_io_calls(&all.io) + all.io.metadata_calls),
                                  .bytes = (double)subject->file.usage.request_bytes};
}

static struct fetching best_fetching(const struct subject *subject)
{
    const struct file_facts *file = &subject->file;
    if (file->paging.paging.page_bytes > 0 &&
        seconds_of(subject, file->paging.present) >=
            LEAST_GAIN * seconds_of(subject, file->paging.paged))
        return (struct fetching){BY_PAGES, file->paging.paged};

    /* The others are for a file that the program opens itself, and that is all that it reads. */
    double opens = (double)subject_sum(subject, ON(FILE)).count;
    if (file->usage.written || opens == 0 || file->reaches_other_files)
        return (struct fetching){NO_WAY};

    double refills = (double)file->usage.refills;
    struct fetching whole = {
        WHOLE_FILE,
        {.requests = opens,
         .bytes = (double)file->bytes * opens / (double)subject_members(subject)}};
    struct fetching ahead = {READING_AHEAD,
                             {.requests = refills, .bytes = refills * (double)READ_AHEAD_BYTES}};

    bool is_file_object = !has_local_file(&subject->dataset) && !is_url(&subject->dataset) &&
                          subject->program.site.lowest == INTERFACE_H5PY;
    if (file->usage.file_bytes > MOST_HELD_BYTES)
        return is_file_object ? ahead : (struct fetching){NO_WAY};
    return is_file_object &&
                   LEAST_GAIN * seconds_of(subject, ahead.count) < seconds_of(subject, whole.count)
               ? ahead
               : whole;
}

static void propose(const struct subject *subject, struct proposal *proposal)
{
    /* Each way keeps a copy of some of the file. */
    struct fetching best = best_fetching(subject);
    struct bucket all = subject_sum(subject, ON_ALL);
    if (best.way == NO_WAY || subject->file.usage.changed_by_others || all.seconds[COST_IO] <= 0)
        return;

    /* Even from the page cache, the bytes have to be copied, and into new memory. */
    double least_s = MACHINE_SPREAD * best.count.bytes *
                     (usual_costs.moved_byte + usual_costs.held_byte) / all.processes;
    double kept = seconds_of(subject, best.count) / seconds_of(subject, requests_now(subject));

    if (best.way == BY_PAGES)
        plan_pages(&proposal->plan, &subject->file.paging.paging);
    claim_shares(proposal, subject, ON_ALL, IN(IO), fmax(kept, least_s / all.seconds[COST_IO]));
}

static void word(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    struct fetching best = best_fetching(choice->proposals[0]->subject);
    if (best.way == BY_PAGES) {
        finding->message =
            pages_message("HDF5 makes", &subject->file.paging, &subject->run->storage);
        finding->action = text_format("Reading %s in pages", subject_name(subject));
        return;
    }

    const char *cure = text_format("One request fetches a whole file (%s) into memory.",
                                   label_bytes((double)subject->file.usage.file_bytes).text);
    finding->action = text_format("Fetching %s in one request", subject_name(subject));
    finding->fix = fix_load_whole(subject);

    if (best.way == READING_AHEAD) {
        cure = text_format("Reading %s ahead makes them %s.", label_bytes(READ_AHEAD_BYTES).text,
                           label_count(best.count.requests).text);
        finding->action = "Reading ahead";
        finding->fix = text_format("import io; source = io.BufferedReader(source, %zu)  # Python: "
                                   "around the file object, before it is opened",
                                   READ_AHEAD_BYTES);
    }

    struct request_count now = requests_now(subject);
    double waiting_s = choice->claimed_s[COST_IO] * subject_sum(subject, ON_ALL).processes;
    finding->message =
        text_format("HDF5 makes %s requests of %s, and waits %s for each: their "
                    "number decides, not their bytes. %s",
                    label_count(now.requests).text, label_bytes(now.bytes / now.requests).text,
                    label_seconds(waiting_s / now.requests).text, cure);
}

const struct cure cure_fewer_requests = {
    .code = "small-requests",
    .subjects = SUBJECT_FILES,
    .propose = propose,
    .word = word,
};
