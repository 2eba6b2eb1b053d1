/* Fewer and larger requests: by pages, by fetching the whole file, or by reading ahead. */
#include "advice/cures/cures.h"

#include <math.h>
#include <string.h>

/* Storage that is slow, and not described. Only the ratio of the two matters. */
static const struct storage_profile distant_storage = {.latency_s = 1e-3, .bytes_per_s = 100e6};

static bool is_url(const struct dataset *whole)
{
    return !has_local_file(whole) && *whole->file != '<' && strstr(whole->file, "://");
}

static const char *fix_load_whole(const struct subject *subject)
{
    struct wordings wordings = {
        .fix = FIX_load_whole,
        .in[INTERFACE_H5PY] = "import io; f = h5py.File(io.BytesIO(source.read()))  # h5py: source "
                              "is the file object, newly opened",
        .in[INTERFACE_XARRAY] =
            "import io; f = xarray.open_dataset(io.BytesIO(source.read()))  "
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
    wordings.edits[INTERFACE_H5PY] = (struct call_edit){"File", "driver=\"core\"", .positional = 2};
    wordings.place = AT_FILE_OPENER;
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

/* Each way keeps a copy of some of the file. */
static void claim_requests(struct proposal *proposal, struct request_count after)
{
    const struct subject *subject = proposal->subject;
    struct bucket all = subject_sum(subject, ON_ALL);
    struct request_count now = requests_now(subject);
    if (subject->file.usage.changed_by_others || all.seconds[COST_IO] <= 0 || now.requests == 0)
        return;

    /* Even from the page cache, the bytes have to be copied, and into new memory. */
    double byte_s = usual_costs.moved_byte + usual_costs.held_byte;
    double least_s = MACHINE_SPREAD * after.bytes * byte_s / all.processes;

    after.requests = fmax(after.requests, USUAL_REQUESTS);
    double kept = seconds_of(subject, after) / seconds_of(subject, now);
    claim_shares(proposal, subject, ON_ALL, IN(IO), fmax(kept, least_s / all.seconds[COST_IO]));
}

static void propose_pages(const struct subject *subject, struct proposal *proposal)
{
    const struct paging_gain *gain = &subject->file.paging;

    /* HDF5 has no page buffer under MPI-IO. */
    if (gain->paging.page_bytes == 0 || subject->file.usage.is_parallel)
        return;

    plan_pages(&proposal->plan, &gain->paging);
    claim_requests(proposal, gain->paged);
}

static void word_pages(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;

    finding->message = pages_message("HDF5 makes", &subject->file.paging, &subject->run->storage);
    finding->action = text_format("Reading %s in pages", subject_name(subject));
}

const struct cure cure_read_in_pages = {
    .code = "small-requests",
    .subjects = SUBJECT_FILES,
    .propose = propose_pages,
    .word = word_pages,
};

static struct request_count whole_files(const struct subject *subject)
{
    double opens = (double)subject_sum(subject, ON(FILE)).count;
    double bytes = (double)subject->file.bytes / (double)subject_members(subject);

    return (struct request_count){.requests = opens, .bytes = opens * bytes};
}

static struct request_count refills(const struct subject *subject)
{
    double requests = (double)subject->file.usage.refills;

    return (struct request_count){.requests = requests, .bytes = requests * READ_AHEAD_BYTES};
}

/* Only a file object can. The whole file is the surer way, unless it is too large. */
static bool reads_ahead(const struct subject *subject)
{
    if (has_local_file(&subject->dataset) || is_url(&subject->dataset) ||
        subject->program.site.lowest != INTERFACE_H5PY)
        return false;
    return subject->file.usage.file_bytes > MOST_HELD_BYTES ||
           LEAST_GAIN * seconds_of(subject, refills(subject)) <
               seconds_of(subject, whole_files(subject));
}

/* It is for a file that the program opens itself, and that is all that it reads. */
static void propose_fetching(const struct subject *subject, struct proposal *proposal)
{
    const struct file_facts *file = &subject->file;
    if (file->usage.written || file->usage.is_parallel || whole_files(subject).requests == 0 ||
        file->reaches_other_files)
        return;

    if (reads_ahead(subject))
        claim_requests(proposal, refills(subject));
    else if (file->usage.file_bytes <= MOST_HELD_BYTES)
        claim_requests(proposal, whole_files(subject));
}

/* The line names no library. */
static const char *fix_read_ahead(const struct subject *subject)
{
    struct program program = {.site.interface = INTERFACE_H5PY};
    struct wordings wordings = {
        .fix = FIX_read_ahead,
        .in[INTERFACE_H5PY] =
            text_format("import io; source = io.BufferedReader(source, %zu)  # Python: "
                        "around the file object, before it is opened",
                        READ_AHEAD_BYTES),
    };
    return fix_worded(&wordings, &subject->dataset, &program);
}

static void word_fetching(struct choice *choice, struct finding *finding)
{
    const struct subject *subject = &choice->subject;
    const char *cure = text_format("One request fetches a whole file (%s) into memory.",
                                   label_bytes((double)subject->file.usage.file_bytes).text);
    finding->action = text_format("Fetching %s in one request", subject_name(subject));
    finding->fix = fix_load_whole(subject);

    if (reads_ahead(choice->proposals[0]->subject)) {
        cure = text_format("Reading %s ahead makes them %s.", label_bytes(READ_AHEAD_BYTES).text,
                           label_count(refills(subject).requests).text);
        finding->action = "Reading ahead";
        finding->fix = fix_read_ahead(subject);
    }

    struct request_count now = requests_now(subject);
    double waiting_s = choice->claimed_s[COST_IO] * subject_sum(subject, ON_ALL).processes;
    finding->message =
        text_format("HDF5 makes %s requests of %s, and waits %s for each: their "
                    "number decides, not their bytes. %s",
                    label_count(now.requests).text, label_bytes(now.bytes / now.requests).text,
                    label_seconds(waiting_s / now.requests).text, cure);
}

const struct cure cure_fetch_more_at_once = {
    .code = "small-requests",
    .subjects = SUBJECT_FILES,
    .propose = propose_fetching,
    .word = word_fetching,
};
