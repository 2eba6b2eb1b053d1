#include "h5boost/preload/choice/choice.h"

#include "access/boost_rules.h"
#include "chunkio/stored.h"
#include "h5boost/preload/chunks/chunks.h"
#include "h5boost/preload/process/process.h"
#include "preload/independent.h"

#define SYSTEM_CALL_BYTES (4 * KIB) /* which could be copied in the time of one */

/* As multiples of a chunk with no filter: what HDF5 must have moved for it, and what it would have
 * by the time that all of it is read. Fetching and keeping one costs about four. */
#define LEAST_WASTED_CHUNKS 2
#define LEAST_FORESEEN_CHUNKS 16

/* Up to this size, a read takes a microsecond longer here than from HDF5's cache. That much is
 * saved by decoding so many bytes in HDF5's place. */
#define MOST_SMALL_READ_BYTES (16 * KIB)
#define GZIP_BYTES_PER_READ 2048
#define OTHER_BYTES_PER_READ 8192
#define LEAST_HITS 8

/* A miss counts for two hits. Reads are served again at this score. */
#define MISS_SCORE 2
#define MOST_MISS_SCORE 8

/* A fetch that HDF5's cache would have saved outweighs so many that it would not. Reads are left to
 * it once they have had all their chunks there so many times. */
#define HIT_SCORE 8
#define TOLERATED_REPEATS 2
#define LEAST_FORGOTTEN_LOADS 1024

#define MOST_SIZED_CHUNKS 16
#define REMEMBERED_VISITS 16384
#define EXPECTED_PER_RETURN 8

/* One read, in chunks. */
struct reach {
    uint64_t first; /* the number of its first one */
    uint64_t chunks;
};

/* When HDF5 last decoded each read's first chunk, across the opens of all datasets. Time is the
 * bytes that it has decoded. */
static struct {
    uint64_t bytes;
    uint64_t returned_at; /* the latest such time at which the program returned to one; or 0 */

    struct visit {
        uint64_t key, bytes;
        hid_t id;
    } latest[REMEMBERED_VISITS];
} visits;

/* Needs the lock, and gives it up the first time. */
static uint64_t chunks_in_own_cache(const struct read *read, struct served_dataset *dataset)
{
    if (dataset->gain.knows_cache)
        return dataset->gain.cache_chunks;

    struct cache cache = {0};
    lock_release();
    (void)independent_cache(read->library, read->id, &cache);
    uint64_t chunks = min_u64(cache_capacity(&cache, &dataset->grid.layout), cache.slots);
    bool fits_unlocked = !dataset->is_writable && grid_chunks(&dataset->grid) <= chunks &&
                         !stamp_file_is_locked(&dataset->file);
    lock_take();

    dataset->gain.knows_cache = true;
    dataset->gain.cache_chunks = chunks;
    dataset->gain.fits_unlocked = fits_unlocked;
    if (!dataset->is_writable && hdf5_has_known_slots(library_version(read->library)))
        held_start(&dataset->held, &dataset->grid, &cache);
    cache_note_hdf5_cache(min_u64(dataset->gain.cache_chunks, grid_chunks(&dataset->grid)) *
                          dataset->grid.chunk_bytes);
    return dataset->gain.cache_chunks;
}

/* Gives how many other first chunks have come since this one; RECENT_CHUNKS if that many or more.
 */
static size_t note_first_chunk(struct gain_record *record, uint64_t first)
{
    size_t age = 0;
    while (age < RECENT_CHUNKS && record->recent[age] != first + 1)
        age++;

    memmove(record->recent + 1, record->recent,
            min_u64(age, RECENT_CHUNKS - 1) * sizeof *record->recent);
    record->recent[0] = first + 1;
    return age;
}

/* What HDF5 spends on each chunk of this read, and would again on the next; in bytes. */
static uint64_t cost_per_chunk(const struct grid *grid, const struct placement *placement,
                               uint64_t chunks, uint64_t cache_chunks)
{
    if (cache_chunks > 0 || grid->layout.filtered)
        return chunks > cache_chunks ? grid->chunk_bytes : 0;

    /* It goes round its cache, with a call for each run. */
    struct strides packed = strides_of(&placement->bounds.size, grid->layout.element_bytes);
    struct shape part = {.rank = grid_rank(grid)};
    for (unsigned i = 0; i < part.rank; i++)
        part.dim[i] = min_u64(placement->bounds.size.dim[i], grid->layout.chunk.dim[i]);

    uint64_t run_bytes = box_run_bytes(&packed, &grid->strides, &part);
    return min_u64(capped_product(placement->bytes / chunks / run_bytes, SYSTEM_CALL_BYTES),
                   MAX_SIZE);
}

static bool thrashes(const struct read *read, struct served_dataset *dataset,
                     const struct placement *placement, struct reach reach)
{
    const struct grid *grid = &dataset->grid;
    struct gain_record *record = &dataset->gain;
    uint64_t touched_bytes = capped_product(reach.chunks, grid->chunk_bytes);
    uint64_t cost =
        cost_per_chunk(grid, placement, reach.chunks, chunks_in_own_cache(read, dataset));
    uint64_t foreseen = capped_product(cost, touched_bytes / placement->bytes);
    if (foreseen < LEAST_FORESEEN_CHUNKS * grid->chunk_bytes)
        return false;
    if (touched_bytes > cache_limit_bytes() / 2)
        return false;

    /* Where the last chunks were read as often as foreseen, the next need no proof. */
    uint64_t proof_bytes = LEAST_WASTED_CHUNKS * grid->chunk_bytes;
    bool was_as_foreseen = record->wasted_bytes >= LEAST_FORESEEN_CHUNKS * grid->chunk_bytes;
    if (note_first_chunk(record, reach.first) > 0)
        record->wasted_bytes = was_as_foreseen ? proof_bytes : 0;

    record->wasted_bytes = min_u64(record->wasted_bytes + cost, MAX_SIZE);
    return record->wasted_bytes >= proof_bytes ||
           cache_find_serial(history_current_serial(dataset->history, reach.first));
}

/* Of their size, that its chunks are stored in; 0 while only holes have been read. Needs the lock,
 * and may give it up. */
static double stored_share(const struct read *read, struct served_dataset *dataset, uint64_t first)
{
    const struct grid *grid = &dataset->grid;
    struct gain_record *record = &dataset->gain;

    if (record->sized_chunks < MOST_SIZED_CHUNKS && record->latest_sized != first + 1) {
        uint64_t at[MAX_RANK], bytes = 0;
        grid_place(&grid->counts, first, at);
        lock_release();
        int found = stored_look_up(&read->library->calls, read->id, &grid->layout, at, &bytes);
        lock_take();

        record->latest_sized = first + 1;
        record->sized_chunks += found > 0 && bytes > 0;
        record->sized_bytes += found > 0 ? min_u64(bytes, grid->chunk_bytes) : 0;
    }
    return (double)record->sized_bytes /
           (double)(max_u64(1, record->sized_chunks) * grid->chunk_bytes);
}

/* The chunks' sizes are asked for only where they decide it. */
static bool saves_decoding(const struct read *read, struct served_dataset *dataset,
                           struct reach reach)
{
    enum stock_speed stock = filters_stock_speed(dataset->filters);
    uint64_t chunk_bytes = dataset->grid.chunk_bytes;

    if (boost_saves_decoding(stock, chunk_bytes, reach.chunks, 1))
        return true;
    return boost_saves_decoding(stock, chunk_bytes, reach.chunks, 0) &&
           boost_saves_decoding(stock, chunk_bytes, reach.chunks,
                                stored_share(read, dataset, reach.first));
}

/* HDF5 takes a list element by element, and steps along the last axis block by block. */
static bool saves_selecting(const struct grid *grid, const struct placement *placement)
{
    const struct selection *selection = &placement->file.selection;
    const struct axis *last = &selection->axis[selection->rank - 1];
    uint64_t steps = selection->kind != SELECT_REGULAR ? selection->elements
                     : last->count > 1                 ? selection->elements / last->block
                                                       : 0;

    return boost_saves_selecting(steps, capped_product(placement->chunks, grid->chunk_bytes));
}

static bool saves_waiting(const struct served_dataset *dataset, struct reach reach)
{
    return dataset->hdf5_descriptor && !dataset->file.is_on_local_disk &&
           reach.chunks >= LEAST_CHUNKS_IN_FLIGHT;
}

/* Whether the program returns for parts of chunks that HDF5 has dropped and we could keep, as a
 * loader does. It is expected to return to new ones if it has to others, or if HDF5 can keep none.
 * Needs the lock, and may give it up. */
static bool returns_to_chunks(const struct read *read, struct served_dataset *dataset,
                              const struct placement *placement, struct reach reach)
{
    uint64_t chunk_bytes = dataset->grid.chunk_bytes;
    uint64_t touched_bytes = capped_product(reach.chunks, chunk_bytes);
    if (placement->bytes > touched_bytes / 2 || !boost_saves_returning(chunk_bytes, 0))
        return false;

    uint64_t key = mix64(dataset->place_key + reach.first);
    struct visit *visit = &visits.latest[key % REMEMBERED_VISITS];
    uint64_t since_bytes = visits.bytes - visit->bytes;
    bool is_known = visit->key == key && since_bytes <= cache_limit_bytes() / 2;
    bool was_dropped = visit->id != read->id ||
                       since_bytes + touched_bytes > dataset->gain.cache_chunks * chunk_bytes;

    if (!is_known || was_dropped) {
        visits.bytes += touched_bytes;
        *visit = (struct visit){key, visits.bytes, read->id};
    }
    if (is_known && was_dropped) {
        visits.returned_at = visits.bytes;
        cache_note_return(chunk_bytes, since_bytes / chunk_bytes + reach.chunks);
    }

    bool has_returned = visits.returned_at > 0 &&
                        visits.bytes - visits.returned_at <= EXPECTED_PER_RETURN * touched_bytes;
    bool is_expected = !is_known && (has_returned || dataset->gain.cache_chunks == 0);
    return ((is_known && was_dropped) || is_expected) &&
           boost_saves_returning(chunk_bytes, stored_share(read, dataset, reach.first));
}

/* Whether HDF5's cache would have had the chunks. */
static bool would_hit(struct gain_record *record, const struct grid *grid, struct reach reach)
{
    size_t age = note_first_chunk(record, reach.first);

    if (grid_chunks(grid) <= record->cache_chunks)
        return true;
    return age < RECENT_CHUNKS && (age + 1) * reach.chunks <= record->cache_chunks;
}

static bool own_cache_is_quicker(struct served_dataset *dataset, const struct placement *placement,
                                 struct reach reach)
{
    const struct grid *grid = &dataset->grid;
    struct gain_record *record = &dataset->gain;
    if (placement->bytes > MOST_SMALL_READ_BYTES || reach.chunks > 1) {
        record->hits_in_a_row = 0;
        return false;
    }

    if (grid->chunk_bytes < LEAST_GAINING_CHUNK_BYTES)
        return true;

    bool hits = would_hit(record, grid, reach);
    record->hits_in_a_row = hits ? record->hits_in_a_row + 1 : 0;
    if (record->is_left_to_hdf5) {
        record->miss_score += hits ? 0 : MISS_SCORE;
        record->miss_score -= hits && record->miss_score > 0;
        record->is_left_to_hdf5 = record->miss_score < MOST_MISS_SCORE;
        return record->is_left_to_hdf5;
    }

    bool is_gzip = filters_find(dataset->filters, FILTER_GZIP);
    uint64_t enough = grid->chunk_bytes / (is_gzip ? GZIP_BYTES_PER_READ : OTHER_BYTES_PER_READ);
    if (record->hits_in_a_row <= LEAST_HITS + enough)
        return false;

    record->miss_score = 0;
    record->is_left_to_hdf5 = true;
    return true;
}

static bool own_cache_is_larger(const struct read *read, struct served_dataset *dataset,
                                const struct placement *placement, struct reach reach)
{
    const struct grid *grid = &dataset->grid;
    uint64_t our_chunks = cache_limit_bytes() / grid->chunk_bytes;

    /* A read of small parts of its chunks is likely to come back to them. */
    bool reads_parts = placement->bytes / reach.chunks < grid->chunk_bytes / 2;
    if (reads_parts && grid_chunks(grid) > our_chunks &&
        chunks_in_own_cache(read, dataset) > our_chunks)
        return true;

    /* Other datasets may crowd it out too. That shows once its chunks have all come twice. */
    uint64_t fetched = dataset->history->fetched.count;
    return dataset->gain.refetches > fetched && fetched / 2 < chunks_in_own_cache(read, dataset);
}

/* Those that we would fetch again. It takes HDF5's cache to hold the chunks that it fetched last.
 */
static uint64_t count_own_hits(struct served_dataset *dataset, const struct pieces *pieces,
                               uint64_t *misses)
{
    struct load_record *record = &dataset->history->loads;
    if (record->loaded_at.count > 4 * dataset->gain.cache_chunks + LEAST_FORGOTTEN_LOADS)
        map_free(&record->loaded_at);

    uint64_t hits = 0, at[MAX_RANK];
    pieces_first(pieces, at);
    do {
        uint64_t number = grid_number(&dataset->grid.counts, at);
        uint64_t *loaded_at = map_at(&record->loaded_at, number);
        if (loaded_at && *loaded_at > 0 &&
            record->loads - *loaded_at < dataset->gain.cache_chunks) {
            hits += !held_has(&dataset->held, &dataset->grid, at);
            (*misses)--;
        } else if (loaded_at) {
            *loaded_at = ++record->loads;
        }
    } while (pieces_next(pieces, at));
    return hits;
}

static bool own_cache_saves_fetches(const struct read *read, struct served_dataset *dataset,
                                    const struct placement *placement)
{
    struct load_record *record = &dataset->history->loads;
    uint64_t chunks = placement->chunks;
    bool is_followed = dataset->held.is_exact && dataset->history->latest_server == read->id;
    bool can_hit = (dataset->is_shared ? !is_followed : !dataset->held.is_exact) &&
                   chunks <= HIT_SCORE * dataset->gain.cache_chunks;
    uint64_t misses = chunks;
    uint64_t hits = can_hit ? count_own_hits(dataset, &placement->pieces, &misses) : 0;

    uint64_t most_score = HIT_SCORE * chunks * TOLERATED_REPEATS;
    record->hit_score += HIT_SCORE * hits;
    record->hit_score -= min_u64(record->hit_score, misses);
    record->hit_score = min_u64(record->hit_score, most_score);
    if (record->hit_score == 0 || record->hit_score == most_score)
        record->hits_often = record->hit_score > 0;

    /* Each served read also makes HDF5 fetch anew what it had, for the reads that it does. */
    const struct history *history = dataset->history;
    return record->hits_often || history->evictions > history->decodes;
}

/* Whether HDF5's cache has been caught up. It then stays as it would be, if we keep out. */
static bool has_handed_over(const struct served_dataset *dataset)
{
    const struct history *history = dataset->history;

    return !history->was_served && history->first_reads.id != 0 && !dataset->held.has_room_for_all;
}

/* Whether HDF5 would go on with another cache than it would have had. No stamp makes up for that.
 */
static bool would_lose_track(const struct read *read, const struct served_dataset *dataset,
                             struct reach reach)
{
    const struct history *history = dataset->history;
    bool can_catch_up =
        history->first_reads.id == read->id && history->first_reads.chunk == reach.first;

    return history->latest_server == read->id && dataset->held.is_exact &&
           !dataset->held.has_room_for_all && !can_catch_up;
}

static enum reason judge(const struct read *read, struct served_dataset *dataset,
                         const struct placement *placement, enum stamp_worth worth)
{
    const struct grid *grid = &dataset->grid;
    uint64_t at[MAX_RANK];
    pieces_first(&placement->pieces, at);
    struct reach reach = {grid_number(&grid->counts, at), placement->chunks};

    /* Once any read is served, HDF5's cache is of little use while the file may be changing. */
    if ((worth == STAMP_HAS_WRITER || worth == STAMP_HAD_WRITER) && !dataset->history->was_served)
        return REASON_OTHER_WRITER;

    bool is_costly = saves_selecting(grid, placement);
    if (!grid->layout.filtered && !is_costly && !thrashes(read, dataset, placement, reach))
        return REASON_UNFILTERED;
    if (!grid->layout.filtered)
        return worth == STAMP_PROVES ? REASON_NONE : REASON_UNPROVEN;

    /* HDF5 alone would never fetch a chunk twice, and so never from where a writer has put another.
     * With the cache that we leave empty, it would. */
    (void)chunks_in_own_cache(read, dataset);
    if (dataset->gain.fits_unlocked)
        return REASON_UNLOCKED;

    if (own_cache_is_larger(read, dataset, placement, reach))
        return REASON_LARGER_CACHE;
    if (worth == STAMP_HINTS && (has_handed_over(dataset) ||
                                 (!is_costly && own_cache_saves_fetches(read, dataset, placement))))
        return REASON_UNPROVEN;

    if (is_costly || saves_waiting(dataset, reach))
        return REASON_NONE;

    enum reason reason = REASON_QUICK_CODEC;
    if (saves_decoding(read, dataset, reach))
        reason = own_cache_is_quicker(dataset, placement, reach) ? REASON_SMALL_READ : REASON_NONE;
    else if (thrashes(read, dataset, placement, reach) ||
             returns_to_chunks(read, dataset, placement, reach))
        reason = REASON_NONE;
    return worth == STAMP_HINTS && would_lose_track(read, dataset, reach) ? REASON_NONE : reason;
}

enum reason gain_judge(const struct read *read, struct served_dataset *dataset,
                       const struct placement *placement, enum stamp_worth worth)
{
    lock_take();
    enum reason reason = judge(read, dataset, placement, worth);
    lock_release();
    return reason;
}
