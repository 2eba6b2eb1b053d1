/* What the files of this folder share. */
#ifndef SHRINK_INTERNAL_H
#define SHRINK_INTERNAL_H

#include "rewrite/filter_trial.h"
#include "shrink/shrink.h"

/* Of an audit's budget. */
#define PROBING_SHARE (3.0 / 16)
#define NARROWING_SHARE (1.0 / 16)
#define FORECAST_SHARE (12.0 / 16)

/* What filters make of a dataset, as shares of the bytes that it holds. A zeroed one is not known.
 */
struct squeeze {
    double share;
    double present_share; /* under the filters that it has, in the new chunks */
    bool shuffles;
    unsigned level; /* of gzip */
    enum effort effort;
    double chunk_share; /* that chunk_to_compress is given */
};

struct shrink_member {
    uint64_t address;
    uint64_t chunks, stored_bytes;
    uint64_t index_bytes; /* or 0 if it was not measured */
    uint64_t held_bytes;  /* of the elements that are stored, plain */
    struct packed_dataset description;
    bool has_index, is_number;

    enum filter_fate fate;       /* if that is sure with no sample; else FILTERS_NOT_TRIED */
    const struct filters *asked; /* or NULL */
    uint64_t kind;               /* which alike members share, whatever their names */
    struct squeeze squeeze;
    bool is_probed; /* itself, and not only its group */
};

/* --- plan.c */

/* In the current arena. */
int member_describe(const struct shrink_plan *plan, size_t member, struct dataset *dataset);

/* Once all are added. */
int members_group(struct shrink_plan *plan);

/* A group's members, in the order of the file. */
struct member_list {
    const uint32_t *items;
    size_t count;
    uint64_t held_bytes, stored_bytes;
    uint32_t largest;
};

struct member_list members_of(const struct shrink_plan *plan, size_t group);

/* The numbers of the groups by falling weight, in the current arena; or NULL. */
const uint32_t *groups_by_weight(const struct shrink_plan *plan, const double *weights);

/* All but its bytes. */
int group_describe(struct shrink_plan *plan, size_t group, const struct dataset *example,
                   struct shrink_group *described);

/* --- choice.c */

/* Why nothing of a dataset can change; or FILTERS_NOT_TRIED. */
enum filter_fate barrier_of(const struct dataset *dataset, const struct footprint *footprint);

/* Whether no filter could make up for the index that it would need. */
bool is_not_worth_index(const struct shrink_plan *plan, const struct shrink_member *member,
                        const struct dataset *dataset);

/* Its chunks under filters that leave that share of its bytes; 1 while that is not known. */
struct shape member_chunk(const struct shrink_member *member, const struct dataset *dataset,
                          double stored_share);

/* Those that a squeeze stands for, in the current arena. A checksum stays. */
struct filters member_filters(const struct shrink_member *member, const struct dataset *dataset,
                              const struct squeeze *squeeze);

/* The bytes of a member's data and index. */
struct member_bytes {
    double as_it_is, tidied; /* the second in better chunks, with its present filters */
    double data_after, beside_data_after;
    uint64_t chunks_after;
};

int member_choose(const struct shrink_plan *plan, size_t member, struct shrink_choice *choice,
                  struct member_bytes *bytes);

/* --- chunks.c */

/* Whether its chunks are so small that their index is a large part of it. */
bool chunks_are_tiny(const struct layout *layout, uint64_t chunks, uint64_t stored_bytes);

/* Its chunks, cut where they are longer than it is. */
struct shape chunk_within_shape(const struct dataset *dataset);

/* As many as it has, but with the least padding along each axis that has several. */
struct shape chunk_shared_evenly(const struct layout *layout);

/* --- drawing.c */

/* Picks about so many of some members, each with a chance that goes by its bytes. */
struct drawing {
    double step, next, passed;
    uint64_t drawn;
};

struct drawing drawing_start(double all_bytes, uint64_t draws);

/* How often the next member, of that size, is picked. */
uint64_t drawing_next(struct drawing *drawing, double bytes);

/* A member, open, and a sample of it. It points into itself and into the current arena. */
struct member_sample {
    struct dataset dataset;
    struct sample sample; /* empty if there is none to be had within the limit */

    /* private */
    hid_t id;
    struct store store;
};

/* It sets the limits of decoding and threads itself, and charges the plan's budget.
 * member_sample_free is due after a failure too. */
int member_sample_take(struct member_sample *taken, struct shrink_plan *plan, hid_t file,
                       size_t member, const struct shape *chunk, struct sample_limits limits);

void member_sample_free(struct member_sample *taken);

/* The bytes that a sample's chunks take under filters that our coder has: whole, and each cut into
 * parts of that size. */
struct split_sizes {
    double whole, in_parts;
};

int sample_split_sizes(const struct sample *sample, const struct filters *filters,
                       enum effort effort, size_t part_bytes, struct split_sizes *sizes);

/* For a result of sampling or trying: forgets a failure that lies in the data, and gives 0. */
int forgive_unreadable(int result);

/* --- trials.c */

struct trying {
    const struct shrink_member *member;
    const struct member_sample *taken;
};

/* Shares of the bytes that a member holds. */
struct probe {
    double unshuffled, shuffled, present;
};

int try_both_ways(const struct trying *trying, struct probe *probe);

/* The better of the two, at the usual level. */
struct squeeze squeeze_of(const struct probe *probe);

/* What suits a group's members that were probed with the same result as its largest. */
struct tuning {
    bool were_shuffled;
    double gained_share;    /* of what the probes found */
    struct squeeze squeeze; /* with no share, if it was not tuned */
};

/* On whole chunks. It leaves `tuning` as it is, if they are not typical. */
int tune_on(const struct trying *trying, struct tuning *tuning);

/* Adopts the better way, if it halves what they take apart. */
int try_frames_together(const struct trying *trying, size_t frame_bytes, struct tuning *tuning);

#endif
