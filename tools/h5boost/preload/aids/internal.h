/* What the quicker filters share. */
#ifndef H5BOOST_PRELOAD_AIDS_INTERNAL_H
#define H5BOOST_PRELOAD_AIDS_INTERNAL_H

#include "access/boost_rules.h"
#include "codec/codec.h"
#include "h5boost/preload/aids/aids.h"

#define MOST_SPARE_BYTES (16 * MIB) /* a coder's buffers for larger chunks are not kept */

/* HDF5's call of one filter on one chunk. It has its own lock meanwhile. */
struct filtering {
    const struct hdf5_library *library;
    const struct abi_filter *stock; /* what HDF5 alone would have called */
    struct coder *coder;
    struct buffer *spare; /* of HDF5's memory, from the previous call */

    unsigned flags;
    struct filter filter;
    size_t bytes, *room;
    void **data; /* in HDF5's memory, and replaced by the result */
};

static inline struct span filtering_input(const struct filtering *call)
{
    return (struct span){*call->data, call->bytes};
}

/* Each of these three gives the size of the result, or 0 as a filter that fails does. What our
 * codecs do not take goes to the stock filter, and so gives HDF5's own error. */

static inline size_t run_stock(const struct filtering *call)
{
    return call->stock->run(call->flags, call->filter.parameter_count, call->filter.parameters,
                            call->bytes, call->room, call->data);
}

/* Where there is only one right result: shuffle either way, and gzip's decoding. */
size_t run_exactly(const struct filtering *call);

size_t run_compressor(const struct filtering *call);

/* Compressing one chunk, on any thread. The result is valid until the coder's next use. It has no
 * bytes after a failure, and is the input itself where the chunk is to skip the filter. */
struct span compress_with(struct coder *coder, const struct filter *filter, enum effort effort,
                          struct span in);

/* How hard our encoder must try for its output to be as small as the stock filter's. That depends
 * on the data. So chunks are sorted into kinds by a quick look at them, and those of a kind by what
 * an effort makes of them. Of each such outcome, some are tried with the stock filter too. Only the
 * order of HDF5's calls decides which, and so the threads change no byte. */

uint64_t kind_of(const struct hdf5_library *library, const struct filter *filter, struct span in);

/* The rest needs the lock. */

/* That with which its latest chunk was stored. */
enum effort kind_effort(uint64_t kind, const struct filter *filter);
void kind_set_effort(uint64_t kind, enum effort effort);

/* That with which its next one starts: mostly the same, but now and then the least again. */
enum effort kind_next_effort(uint64_t kind, const struct filter *filter);

uint64_t outcome_of(uint64_t kind, enum effort effort, size_t plain_bytes, size_t bytes);

/* Counts one more chunk with that outcome, and says whether it is to be tried. */
bool outcome_is_due(uint64_t outcome, const struct filter *filter);

/* Sizes of the same bytes. */
struct trial {
    uint64_t plain_bytes, own_bytes, stock_bytes;
    bool is_misread; /* the stock filter does not decode ours */
};

void outcome_add_trial(uint64_t outcome, const struct trial *trial);
bool outcome_is_good(uint64_t outcome, const struct filter *filter, enum effort effort);

/* For when a stock filter has been replaced. */
void kinds_forget(void);

/* The chunk that has been queued with just this filter and these bytes, or NULL. It is the caller's
 * until ahead_give_back. */
struct ahead_chunk *ahead_take(const struct filter *filter, struct span in);
uint64_t ahead_kind(const struct ahead_chunk *chunk);

/* As compress_with, but valid until the chunk's next use. It works on other chunks while another
 * thread has this one. */
struct span ahead_finish(struct ahead_chunk *chunk, enum effort effort, struct coder *coder,
                         struct span in);

/* Accepts NULL. */
void ahead_give_back(struct ahead_chunk *chunk);

/* With the lock, after that kind's effort has changed: what was done with another is queued again.
 */
void ahead_revise(uint64_t kind);

#endif
