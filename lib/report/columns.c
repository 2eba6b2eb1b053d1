#include "report/columns.h"

#include <string.h>

const struct column columns[] = {
    {"name", "Name", UNIT_TEXT, ROLE_KEY},
    {"file", "File", UNIT_TEXT, ROLE_KEY},
    {"dataset", "Dataset", UNIT_TEXT, ROLE_KEY},
    /* Anything timed */
    {"calls", "Calls", UNIT_COUNT, ROLE_SHOWN},
    {"user_s", "User", UNIT_SECONDS, ROLE_SHOWN},
    {"system_s", "System", UNIT_SECONDS, ROLE_SHOWN},
    {"elapsed_s", "Time", UNIT_SECONDS, ROLE_SHOWN},
    {"min_s", "Min", UNIT_SECONDS, ROLE_SHOWN},
    {"mean_s", "Mean", UNIT_SECONDS, ROLE_SHOWN},
    {"median_s", "Median", UNIT_SECONDS, ROLE_SHOWN},
    {"p99_s", "p99", UNIT_SECONDS, ROLE_SHOWN},
    {"max_s", "Max", UNIT_SECONDS, ROLE_SHOWN},
    {"stddev_s", "StdDev", UNIT_SECONDS, ROLE_SHOWN},
    {"rsd", "RSD", UNIT_PERCENT, ROLE_SHOWN},
    /* iopipe */
    {"request_bytes", "Request", UNIT_BYTES, ROLE_KEY},
    {"depth", "Depth", UNIT_COUNT, ROLE_KEY},
    {"achieved_depth", "Achieved", UNIT_FACTOR, ROLE_SHOWN},
    {"bytes", "Bytes", UNIT_BYTES, ROLE_SHOWN},
    {"bytes_per_s", "Bandwidth", UNIT_RATE, ROLE_RATE},
    {"median_bytes_per_s", "Median run", UNIT_RATE, ROLE_SHOWN},
    {"bytes_per_s_low", "Low", UNIT_RATE, ROLE_SHOWN},
    {"bytes_per_s_high", "High", UNIT_RATE, ROLE_SHOWN},
    {"ratio", "vs raw", UNIT_FACTOR, ROLE_RATE},
    {"ratio_low", "Ratio low", UNIT_FACTOR, ROLE_SHOWN},
    {"ratio_high", "Ratio high", UNIT_FACTOR, ROLE_SHOWN},
    {"runs", "Runs", UNIT_COUNT, ROLE_SHOWN},
    {"run_rsd", "Spread", UNIT_PERCENT, ROLE_SHOWN},
    {"open_s", "Open", UNIT_SECONDS, ROLE_SHOWN},
    {"transfer_s", "Transfer", UNIT_SECONDS, ROLE_SHOWN},
    {"sync_s", "Sync", UNIT_SECONDS, ROLE_SHOWN},
    {"close_s", "Close", UNIT_SECONDS, ROLE_SHOWN},
    {"direct", "Direct", UNIT_FLAG, ROLE_SHOWN},
    {"path", "Path", UNIT_TEXT, ROLE_SHOWN},
    {"device_bytes", "Device", UNIT_BYTES, ROLE_SHOWN},
    {"resident_bytes", "Resident", UNIT_BYTES, ROLE_SHOWN},
    {"verified_bytes", "Verified", UNIT_BYTES, ROLE_SHOWN},
    {"skipped", "Skipped", UNIT_TEXT, ROLE_SHOWN},
    /* chunk */
    {"window", "Window", UNIT_SHAPE, ROLE_KEY},
    {"scale", "Scale", UNIT_NUMBER, ROLE_KEY},
    {"weight", "Weight", UNIT_NUMBER, ROLE_SHOWN},
    {"cache_bytes", "Cache", UNIT_BYTES, ROLE_SETTING},
    {"slots", "Slots", UNIT_COUNT, ROLE_SETTING},
    {"w0", "w0", UNIT_NUMBER, ROLE_SETTING},
    {"requested_bytes", "Requested", UNIT_BYTES, ROLE_SHOWN},
    {"distinct_bytes", "Distinct", UNIT_BYTES, ROLE_SHOWN},
    {"read_bytes", "Read", UNIT_BYTES, ROLE_EXACT},
    {"written_bytes", "Written", UNIT_BYTES, ROLE_EXACT},
    {"read_calls", "Reads", UNIT_COUNT, ROLE_EXACT},
    {"write_calls", "Writes", UNIT_COUNT, ROLE_EXACT},
    {"metadata_bytes", "Metadata", UNIT_BYTES, ROLE_EXACT},
    {"efficiency", "Effic", UNIT_FACTOR, ROLE_SHOWN},
    {"hits", "Hits", UNIT_COUNT, ROLE_SHOWN},
    {"misses", "Misses", UNIT_COUNT, ROLE_SHOWN},
    {"capacity_evictions", "Evicted", UNIT_COUNT, ROLE_SHOWN},
    {"collision_evictions", "Collided", UNIT_COUNT, ROLE_SHOWN},
    {"peak_cache_bytes", "Peak", UNIT_BYTES, ROLE_SHOWN},
    {"model_s", "Model time", UNIT_SECONDS, ROLE_SHOWN},
    {"estimated", "Estimated", UNIT_TEXT, ROLE_SHOWN},
    {"sampled", "Sampled", UNIT_FLAG, ROLE_SHOWN},
    {"setting", "Setting", UNIT_TEXT, ROLE_SHOWN},
    {"predicted_s", "Predicted", UNIT_SECONDS, ROLE_SHOWN},
    {"measured_s", "Measured", UNIT_SECONDS, ROLE_SHOWN},
    {"predicted_calls", "Predicted I/Os", UNIT_COUNT, ROLE_SHOWN},
    {"measured_calls", "Measured I/Os", UNIT_COUNT, ROLE_SHOWN},
    {"speedup", "Speed-up", UNIT_FACTOR, ROLE_SHOWN},
    {"lone_window_s", "One cold window", UNIT_SECONDS, ROLE_SHOWN},
    /* overhead */
    {"index", "Index", UNIT_TEXT, ROLE_SETTING},
    {"chunks", "Chunks", UNIT_COUNT, ROLE_SETTING},
    {"index_bytes", "Index size", UNIT_BYTES, ROLE_EXACT},
    {"file_bytes", "File size", UNIT_BYTES, ROLE_EXACT},
    {"bytes_per_chunk", "Bytes/Chunk", UNIT_NUMBER, ROLE_SHOWN},
    {"other_bytes", "Other", UNIT_BYTES, ROLE_SHOWN},
    {"node_fill", "Node fill", UNIT_PERCENT, ROLE_SHOWN},
    {"lookup_s", "Look-up", UNIT_SECONDS, ROLE_SHOWN},
    {"lookup_reads", "Look-up reads", UNIT_FACTOR, ROLE_SHOWN},
    {"layout", "Layout", UNIT_TEXT, ROLE_SHOWN},
    {"shape", "Shape", UNIT_SHAPE, ROLE_SHOWN},
    {"chunk", "Chunk", UNIT_SHAPE, ROLE_SHOWN},
    {"type", "Type", UNIT_TEXT, ROLE_SHOWN},
    {"filter", "Filter", UNIT_TEXT, ROLE_SHOWN},
    {"possible_chunks", "Possible", UNIT_COUNT, ROLE_SHOWN},
    {"logical_bytes", "Logical", UNIT_BYTES, ROLE_SHOWN},
    {"stored_bytes", "Stored", UNIT_BYTES, ROLE_EXACT},
    {"padding_bytes", "Padding", UNIT_BYTES, ROLE_EXACT},
    {"compression_ratio", "Ratio", UNIT_FACTOR, ROLE_SHOWN},
    {"overhead_bytes", "Overhead", UNIT_BYTES, ROLE_SHOWN},
    {"split_ratios", "Split ratios", UNIT_TEXT, ROLE_SHOWN},
    {"saving_bytes", "Saving", UNIT_BYTES, ROLE_SHOWN},
    {"readable_by", "Read by", UNIT_TEXT, ROLE_SHOWN},
    {"error", "Error", UNIT_TEXT, ROLE_SHOWN},
    /* h5prof */
    {"total_s", "Total", UNIT_SECONDS, ROLE_DURATION},
    {"self_s", "Self", UNIT_SECONDS, ROLE_SHOWN},
    {"share", "Of run", UNIT_PERCENT, ROLE_SHOWN},
    {"failures", "Failed", UNIT_COUNT, ROLE_SHOWN},
    {"opens", "Opens", UNIT_COUNT, ROLE_EXACT},
    {"commonest", "Commonest selections", UNIT_TEXT, ROLE_SHOWN},
    {"hdf5_s", "In HDF5", UNIT_SECONDS, ROLE_SHOWN},
    {"pid", "Process", UNIT_NUMBER, ROLE_SHOWN},
    {"entry_bytes", "Entry size", UNIT_BYTES, ROLE_SHOWN},
    {"capacity", "Capacity", UNIT_COUNT, ROLE_SHOWN},
    {"entries", "Entries", UNIT_COUNT, ROLE_SHOWN},
    {"spilled", "Spilled", UNIT_TEXT, ROLE_SHOWN},
    /* MPI */
    {"rank", "Rank", UNIT_NUMBER, ROLE_SHOWN},
    {"ranks", "Ranks", UNIT_COUNT, ROLE_SHOWN},
    {"slowest_rank", "Slowest", UNIT_NUMBER, ROLE_SHOWN},
    {"collective", "Collective", UNIT_FLAG, ROLE_SHOWN},
    {"not_collective", "Why not collective", UNIT_TEXT, ROLE_SHOWN},
    {"shared_chunks", "Shared chunks", UNIT_COUNT, ROLE_SHOWN},
    {"host", "Host", UNIT_TEXT, ROLE_SHOWN},
    {"rank_min_s", "Least rank", UNIT_SECONDS, ROLE_SHOWN},
    {"rank_max_s", "Most rank", UNIT_SECONDS, ROLE_SHOWN},
    {"imbalance", "Imbalance", UNIT_PERCENT, ROLE_SHOWN},
    {0},
};

const struct column *column_find(const char *name)
{
    for (const struct column *column = columns; column->name; column++)
        if (!strcasecmp(column->name, name))
            return column;
    return NULL;
}

bool column_listed(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; length && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
            return true;
    return false;
}

bool column_is_key(const struct column *column)
{
    return column->role == ROLE_KEY || column->role == ROLE_SETTING;
}

static struct label number_label(enum unit unit, double number)
{
    switch (unit) {
    case UNIT_COUNT:
        return label_count(number);
    case UNIT_BYTES:
        return label_bytes(number);
    case UNIT_SECONDS:
        return label_seconds(number);
    case UNIT_RATE:
        return label_rate(number);
    case UNIT_FACTOR:
        return label_factor(number);
    case UNIT_PERCENT:
        return label_format("%.1f%%", 100 * number);
    case UNIT_NUMBER:
        return label_format(number >= 1e6 ? "%.0f" : "%.6g", number);
    default:
        return label_format("%.15g", number);
    }
}

static const char *scalar_text(enum unit unit, const json_t *value)
{
    if (json_is_string(value))
        return text_safe(json_string_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    return json_is_number(value)
               ? text_format("%s", number_label(unit, json_number_value(value)).text)
               : "-";
}

const char *column_text(enum unit unit, const json_t *value)
{
    const char *text = "";
    if (!json_is_array(value))
        return scalar_text(unit, value);
    for (size_t i = 0; i < min_u64(json_array_size(value), 256); i++)
        text = text_join(text, unit == UNIT_SHAPE ? "x" : " ",
                         scalar_text(UNIT_TEXT, json_array_get(value, i)));
    return text;
}

const char *row_title(const json_t *row, const json_t *rows)
{
    const char *title = text_safe(get_text(row, "name"));
    for (const struct column *column = columns + 1; column->name; column++) {
        const json_t *value = json_object_get(row, column->name);
        if (!column_is_key(column) || !has_value(row, column->name))
            continue;
        bool varies = false;
        /* Settings change from row to row or from block to block: both ends and a few rows tell. */
        for (size_t i = 0, count = json_array_size(rows); !varies && i < count;
             i += i < 256 || i + 2 > count ? 1 : count - 1 - i)
            varies = has_value(json_array_get(rows, i), column->name) &&
                     !json_equal(value, json_object_get(json_array_get(rows, i), column->name));
        if (varies)
            title = text_format("%s, %.*s %s", title, (int)strcspn(column->name, "_"), column->name,
                                column_text(column->unit, value));
    }
    return title;
}
