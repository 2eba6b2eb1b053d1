/* What a plan comes to, from a sample that is spread over all the bytes which get other filters.
 *
 * A member that is large enough to be sure of a draw speaks for itself. The drawn ones among the
 * others speak for them all. A small sample comes first, and a larger one only if that leaves the
 * size in doubt. If the doubt comes from parts that differ, that one is of many small pieces. */
#include "shrink/internal.h"

#include "base/resource_limits.h"
#include "gauge/gauge.h"
#include "rewrite/estimate.h"
#include "space/pages.h"

#include <math.h>

#define BYTES_PER_DRAW (256 * KIB)
#define BYTES_PER_FINE_DRAW (64 * KIB)
#define FINE_PIECE_BYTES (16 * KIB)
#define LEAST_PIECED_BYTES (4 * MIB) /* of one member's sample */
#define FIRST_SHARE 0.25             /* of the budget */
#define WANTED_DOUBT 0.035

/* The filters run on this part of a sample's chunks. Their weights speak for the rest. */
#define TRIED_DIVISOR 8
#define LEAST_TRIED_CHUNKS 4

/* HDF5's own filters are slow, so they are timed on little. */
#define TIMED_MEMBERS 8
#define TIMED_BYTES (512 * KIB)

/* Sums over some members. */
struct outlook {
    double held_bytes;
    double data_bytes;
    double spread,
        blindness; /* variances of that: from what was seen, and for what may have been missed */
    double padding_bytes; /* of pages, beside the data */
    double rewrite_s;
};

struct reading {
    unsigned members;
    double held_bytes, before_s, after_s;
};

struct forecasting {
    struct shrink_plan *plan;
    hid_t file;
    struct resources resources;
    bool is_fine; /* the present round */

    uint32_t *recoded; /* the members that get other filters */
    size_t count;
    double held_bytes, stored_bytes;
    double decoded_bytes; /* the sum of their filtered chunks' sizes, each times the bytes held */

    double *group_bytes_after; /* of data, in the latest round; and the bytes that held it */
    double *group_held_bytes;
    struct reading reading;
};

static double weight_of(const struct sample *sample, size_t index, bool shuffles)
{
    return shuffles ? sample->weights[index].shuffled : sample->weights[index].plain;
}

static struct gauge_stats weights_of(const struct sample *sample, bool shuffles)
{
    struct gauge_stats weights = {0};

    for (size_t i = 0; i < sample->count; i++)
        gauge_stats_add(&weights, weight_of(sample, i, shuffles));
    return weights;
}

/* Chunks of nearly one size may all fit their pages well, or all badly. */
static double padding_of(const struct sample *sample, bool shuffles, double data_bytes,
                         uint64_t page_bytes)
{
    double bytes_per_weight = data_bytes / sample->stored_scale / (double)sample->count /
                              weights_of(sample, shuffles).mean;
    double pages = 0;

    for (size_t i = 0; i < sample->count; i++)
        pages += 1 / chunks_per_page(bytes_per_weight * weight_of(sample, i, shuffles), false,
                                     page_bytes);
    return pages * sample->stored_scale * (double)page_bytes - data_bytes;
}

/* A part as large as one chunk's share may have been missed altogether. */
static void find_doubt(const struct sample *sample, bool shuffles, struct outlook *own)
{
    struct gauge_stats weights = weights_of(sample, shuffles);
    double count = (double)sample->count;
    double unseen_share = fmax(0, 1 - count * (double)sample->chunk_bytes / own->held_bytes);
    own->spread = unseen_share * weights.m2 * pow(own->data_bytes / weights.mean / count, 2);
    own->blindness = unseen_share * pow(own->held_bytes / count, 2);
}

static int time_reader(const struct sample *sample, const struct filters *filters, double *byte_s)
{
    struct filter_trial trial = {0};
    struct trial_limit limit = {INFINITY, ceil_div(TIMED_BYTES, sample->chunk_bytes),
                                .only_times = true};
    enum trial_path path = filters_need_plugin(filters) ? AS_REWRITES_DO : AS_PROGRAMS_DO;
    if (filters->count > 0 && filter_trial_run(sample, filters, path, limit, &trial))
        return -1;

    *byte_s = trial.read_byte_s;
    return 0;
}

static int time_readers(struct reading *reading, const struct sample *sample,
                        const struct shrink_choice *choice, double held_bytes)
{
    double before_s, after_s;
    if (reading->members >= TIMED_MEMBERS && held_bytes < reading->held_bytes / TIMED_MEMBERS)
        return 0;
    if (time_reader(sample, &choice->before.filters, &before_s) ||
        time_reader(sample, &choice->after.filters, &after_s))
        return -1;

    reading->members++;
    reading->held_bytes += held_bytes;
    reading->before_s += held_bytes * before_s;
    reading->after_s += held_bytes * after_s;
    return 0;
}

static int try_sample(struct forecasting *forecasting, const struct shrink_member *member,
                      const struct shrink_choice *choice, const struct sample *sample,
                      struct outlook *own)
{
    struct trial_limit limit = {INFINITY,
                                max_u64(LEAST_TRIED_CHUNKS, sample->count / TRIED_DIVISOR),
                                .effort = &member->squeeze.effort};
    struct filter_trial trial;
    struct rewrite_estimate estimate;
    if (filter_trial_run(sample, &choice->after.filters, AS_REWRITES_DO, limit, &trial) ||
        estimate_from_trial(sample, &choice->after, &forecasting->resources, &trial, &estimate) ||
        time_readers(&forecasting->reading, sample, choice, own->held_bytes))
        return -1;

    own->data_bytes = trial.stored_bytes;
    find_doubt(sample, member->squeeze.shuffles, own);
    own->rewrite_s = estimate.write_s + estimate.check_s;

    uint64_t page_bytes = forecasting->plan->page_bytes;
    if (page_bytes && sample->chunk_bytes == layout_chunk_bytes(&choice->after.layout))
        own->padding_bytes =
            padding_of(sample, member->squeeze.shuffles, own->data_bytes, page_bytes);
    return 0;
}

static int sample_chunks(struct forecasting *forecasting, size_t index,
                         const struct shrink_choice *choice, const struct shape *chunk,
                         uint64_t sample_bytes, struct outlook *own)
{
    struct sample_limits limits = {sample_bytes, .keeps_chunks = true, .most_chunks = sample_bytes};

    AUTO(member_sample_free) struct member_sample taken;
    if (member_sample_take(&taken, forecasting->plan, forecasting->file, index, chunk, limits))
        return -1;
    return taken.sample.count == 0 ? 0
                                   : try_sample(forecasting, &forecasting->plan->members[index],
                                                choice, &taken.sample, own);
}

/* Pieces take more room than the chunks that they are from. Some chunks, encoded both ways, tell
 * how much. */
static int sample_pieces(struct forecasting *forecasting, size_t index,
                         const struct shrink_choice *choice, uint64_t sample_bytes,
                         struct outlook *own)
{
    const struct layout *after = &choice->after.layout;
    struct layout piece = layout_in_runs(
        &(struct layout){.shape = after->chunk, .element_bytes = after->element_bytes}, NULL,
        FINE_PIECE_BYTES);
    struct sample_limits limits = {sample_bytes / TRIED_DIVISOR, .keeps_chunks = true};

    AUTO(member_sample_free) struct member_sample taken = {0};
    if (sample_chunks(forecasting, index, choice, &piece.chunk, sample_bytes - limits.plain_bytes,
                      own) ||
        member_sample_take(&taken, forecasting->plan, forecasting->file, index, &after->chunk,
                           limits))
        return -1;

    struct split_sizes sizes;
    if (sample_split_sizes(&taken.sample, &choice->after.filters,
                           forecasting->plan->members[index].squeeze.effort,
                           layout_chunk_bytes(&piece), &sizes))
        return -1;

    double excess_bytes = (sizes.in_parts - sizes.whole) * taken.sample.stored_scale;
    own->data_bytes =
        fmax(own->data_bytes - excess_bytes, own->data_bytes * sizes.whole / sizes.in_parts);
    return 0;
}

/* One that cannot be sampled now is taken to be as its probe said. */
static int look_at(struct forecasting *forecasting, size_t index, uint64_t sample_bytes,
                   struct outlook *own)
{
    ARENA_SCOPE;
    struct shrink_plan *plan = forecasting->plan;
    const struct shrink_member *member = &plan->members[index];
    struct shrink_choice choice;
    if (shrink_choose(plan, index, &choice))
        return -1;

    double held_bytes = (double)member->held_bytes;
    *own = (struct outlook){held_bytes, member->squeeze.share * held_bytes,
                            .rewrite_s = estimate_copy_s(member->held_bytes, member->chunks),
                            .padding_bytes = NAN};

    int result =
        forecasting->is_fine && sample_bytes >= LEAST_PIECED_BYTES && !choice.before.layout.filtered
            ? sample_pieces(forecasting, index, &choice, sample_bytes, own)
            : sample_chunks(forecasting, index, &choice, &choice.after.layout.chunk, sample_bytes,
                            own);
    if (isnan(own->padding_bytes))
        own->padding_bytes = page_padding_expected(
            plan->page_bytes, &choice.after, own->data_bytes,
            ceil_div(member->held_bytes, layout_chunk_bytes(&choice.after.layout)));

    forecasting->group_bytes_after[plan->groups.group_of[index]] += own->data_bytes;
    forecasting->group_held_bytes[plan->groups.group_of[index]] += held_bytes;
    return forgive_unreadable(result);
}

/* A draw decodes at least one chunk, so large ones leave fewer draws. */
static double bytes_per_draw(const struct forecasting *forecasting)
{
    double chunk_bytes = forecasting->decoded_bytes / forecasting->held_bytes;

    return fmax(forecasting->is_fine ? BYTES_PER_FINE_DRAW : BYTES_PER_DRAW,
                chunk_bytes / DECODED_PER_SAMPLED_BYTE);
}

static double held_by(const struct forecasting *forecasting, size_t place)
{
    return (double)forecasting->plan->members[forecasting->recoded[place]].held_bytes;
}

static int look_at_large(struct forecasting *forecasting, double step_bytes, struct outlook *sum)
{
    for (size_t i = 0; i < forecasting->count; i++) {
        double draws = held_by(forecasting, i) / step_bytes;
        struct outlook own;
        if (draws < 1)
            continue;
        if (look_at(forecasting, forecasting->recoded[i],
                    (uint64_t)(draws * bytes_per_draw(forecasting)), &own))
            return -1;

        sum->held_bytes += own.held_bytes;
        sum->data_bytes += own.data_bytes;
        sum->spread += own.spread;
        sum->blindness += own.blindness;
        sum->padding_bytes += own.padding_bytes;
        sum->rewrite_s += own.rewrite_s;
    }
    return 0;
}

static int look_at_small(struct forecasting *forecasting, double step_bytes, struct outlook *sum)
{
    double rest_bytes = forecasting->held_bytes - sum->held_bytes;
    struct drawing drawing = drawing_start(rest_bytes, (uint64_t)ceil(rest_bytes / step_bytes));
    struct gauge_stats shares = {0}, padding_shares = {0}, byte_s = {0};
    double seen_bytes = 0;

    for (size_t i = 0; i < forecasting->count; i++) {
        struct outlook own;
        if (held_by(forecasting, i) >= step_bytes ||
            drawing_next(&drawing, held_by(forecasting, i)) == 0)
            continue;
        if (look_at(forecasting, forecasting->recoded[i], (uint64_t)bytes_per_draw(forecasting),
                    &own))
            return -1;

        gauge_stats_add(&shares, own.data_bytes / own.held_bytes);
        gauge_stats_add(&padding_shares, own.padding_bytes / own.held_bytes);
        gauge_stats_add(&byte_s, own.rewrite_s / own.held_bytes);
        seen_bytes += fmin(own.held_bytes, bytes_per_draw(forecasting));
    }
    if (shares.count == 0)
        return 0;

    double blindness =
        fmax(0, 1 - seen_bytes / rest_bytes) * pow(rest_bytes / (double)shares.count, 2);
    sum->data_bytes += shares.mean * rest_bytes;
    sum->spread += shares.m2 * blindness;
    sum->blindness += blindness;
    sum->padding_bytes += padding_shares.mean * rest_bytes;
    sum->rewrite_s += byte_s.mean * rest_bytes;
    return 0;
}

/* What was missed takes no more than it does now. */
static int run_round(struct forecasting *forecasting, double sample_bytes, struct outlook *sum)
{
    double step_bytes =
        forecasting->held_bytes / fmax(1, sample_bytes / bytes_per_draw(forecasting));

    *sum = (struct outlook){0};
    forecasting->plan->sampled_bytes = 0;
    for (size_t i = 0; i < forecasting->plan->groups.count; i++)
        forecasting->group_bytes_after[i] = forecasting->group_held_bytes[i] = 0;
    if (look_at_large(forecasting, step_bytes, sum) || look_at_small(forecasting, step_bytes, sum))
        return -1;

    sum->blindness *= pow(fmin(1, forecasting->stored_bytes / forecasting->held_bytes), 2);
    return 0;
}

/* `beside_bytes` are those of the file that are not in doubt. */
static int sample_recoded(struct forecasting *forecasting, double budget_bytes, double beside_bytes,
                          struct outlook *sum)
{
    double first_bytes = FIRST_SHARE * budget_bytes;
    if (run_round(forecasting, first_bytes, sum))
        return -1;

    double wanted = pow(WANTED_DOUBT * (sum->data_bytes + beside_bytes), 2);
    double excess = (sum->spread + sum->blindness) / wanted;
    if (excess <= 1)
        return 0;

    forecasting->is_fine = sum->spread > wanted;

    /* The times of the first round stand, since small pieces are slower than chunks. */
    double rewrite_s = sum->rewrite_s;
    struct reading reading = forecasting->reading;
    int result =
        run_round(forecasting, fmin(2 * excess * first_bytes, budget_bytes - first_bytes), sum);

    sum->rewrite_s = rewrite_s;
    forecasting->reading = reading;
    return result;
}

/* Of each group's recoded members. */
struct group_sums {
    double *before_bytes, *beside_bytes, *held_bytes, *saved_bytes;
};

/* Adds all that needs no sample. */
static int add_member(struct forecasting *forecasting, uint32_t index,
                      const struct group_sums *groups, struct shrink_forecast *forecast)
{
    ARENA_SCOPE;
    const struct shrink_member *member = &forecasting->plan->members[index];
    struct shrink_choice choice;
    struct member_bytes bytes;
    if (member_choose(forecasting->plan, index, &choice, &bytes))
        return -1;

    forecast->saved_bytes += bytes.as_it_is - bytes.tidied;
    if (choice.filter_fate == FILTERS_NOT_TRIED || choice.filter_fate == BARRIER_PLUGIN)
        forecast->untried_bytes += (double)member->stored_bytes;
    if (choice.filter_fate > FILTERS_REPLACED) {
        forecast->page_padding_bytes +=
            page_padding_expected(forecasting->plan->page_bytes, &choice.after,
                                  choice.changes ? bytes.data_after : (double)member->stored_bytes,
                                  choice.changes ? bytes.chunks_after : member->chunks);
        forecast->rewrite_s += 2 * estimate_copy_s(member->stored_bytes, member->chunks);
        return 0;
    }

    size_t group = forecasting->plan->groups.group_of[index];
    groups->before_bytes[group] += bytes.as_it_is;
    groups->beside_bytes[group] += bytes.beside_data_after;
    groups->held_bytes[group] += (double)member->held_bytes;
    groups->saved_bytes[group] += bytes.tidied - bytes.data_after - bytes.beside_data_after;

    forecast->filters_saved_bytes += bytes.tidied - bytes.beside_data_after;
    forecasting->held_bytes += (double)member->held_bytes;
    forecasting->stored_bytes += (double)member->stored_bytes;
    if (choice.before.layout.filtered)
        forecasting->decoded_bytes +=
            (double)member->held_bytes * (double)layout_chunk_bytes(&choice.before.layout);
    forecasting->recoded[forecasting->count++] = index;
    return 0;
}

static int describe_groups(const struct forecasting *forecasting, const struct group_sums *sums,
                           struct shrink_forecast *forecast)
{
    struct shrink_plan *plan = forecasting->plan;
    const uint32_t *order = groups_by_weight(plan, sums->saved_bytes);

    for (size_t i = 0; order && i < min_u64(FORECAST_GROUPS, plan->groups.count); i++) {
        size_t group = order[i], place = 0;
        if (sums->held_bytes[group] == 0)
            break;
        while (plan->groups.group_of[forecasting->recoded[place]] != group)
            place++;

        const struct shrink_member *member = &plan->members[forecasting->recoded[place]];
        struct shrink_choice choice;
        if (shrink_choose(plan, forecasting->recoded[place], &choice) ||
            group_describe(plan, group, &choice.after, &forecast->groups[i]))
            return -1;

        double seen_bytes = forecasting->group_held_bytes[group];
        double share = seen_bytes > 0 ? forecasting->group_bytes_after[group] / seen_bytes
                                      : member->squeeze.share;
        forecast->groups[i].bytes_before = sums->before_bytes[group];
        forecast->groups[i].bytes_after =
            share * sums->held_bytes[group] + sums->beside_bytes[group];
    }
    return order ? 0 : -1;
}

static double *one_for_each_group(const struct shrink_plan *plan)
{
    return arena_new(arena_current(), plan->groups.count, sizeof(double));
}

int shrink_forecast(struct shrink_plan *plan, hid_t file, uint64_t budget_bytes,
                    struct shrink_forecast *forecast)
{
    ARENA_SCOPE;
    struct forecasting forecasting = {
        plan,
        file,
        {USUAL_REWRITE_MEMORY, system_cores()},
        .recoded = arena_new(arena_current(), plan->count, sizeof(uint32_t)),
        .group_bytes_after = one_for_each_group(plan),
        .group_held_bytes = one_for_each_group(plan),
    };
    struct group_sums groups = {one_for_each_group(plan), one_for_each_group(plan),
                                one_for_each_group(plan), one_for_each_group(plan)};
    double stored_bytes = 0;

    *forecast = (struct shrink_forecast){.sampled_bytes = plan->sampled_bytes};
    for (size_t i = 0; i < plan->count; i++) {
        stored_bytes += (double)plan->members[i].stored_bytes;
        if (error_status() || add_member(&forecasting, plan->order[i], &groups, forecast))
            return -1;
    }
    if (forecasting.count == 0)
        return 0;

    struct outlook sum;
    if (sample_recoded(&forecasting, FORECAST_SHARE * (double)budget_bytes,
                       fmax(0, stored_bytes - forecast->filters_saved_bytes), &sum))
        return -1;

    const struct reading *reading = &forecasting.reading;
    forecast->filters_saved_bytes -= sum.data_bytes;
    forecast->saved_bytes += forecast->filters_saved_bytes;
    forecast->sampled_bytes = plan->sampled_bytes;
    forecast->doubt_bytes = sqrt(sum.spread + sum.blindness);
    forecast->page_padding_bytes += sum.padding_bytes;
    forecast->rewrite_s += sum.rewrite_s;
    forecast->plain_bytes = forecasting.held_bytes;
    forecast->decode_s_before = reading->before_s / reading->held_bytes * forecasting.held_bytes;
    forecast->decode_s_after = reading->after_s / reading->held_bytes * forecasting.held_bytes;
    return describe_groups(&forecasting, &groups, forecast);
}
