/* The parts of a profile's time, as its "time" objects have them. */
#ifndef REPORT_TIME_PARTS_H
#define REPORT_TIME_PARTS_H

#include "report/keys.h"

static const struct time_part {
    enum key key;
    const char *title;
} time_part_titles[] = {
    {KEY_io_s, "file I/O"},          {KEY_filters_s, "filters"},     {KEY_metadata_s, "metadata"},
    {KEY_library_s, "rest of HDF5"}, {KEY_program_s, "the program"},
};

/* Calls overlap enough to explain when their own times add up to so much more than the whole. */
#define NOTED_OVERLAP 1.05

/* The values of a profile's "limit". The code is both the program and HDF5's work on its calls. */
#define LIMIT_DISK "disk"
#define LIMIT_CODEC "codec"
#define LIMIT_METADATA "metadata"
#define LIMIT_CODE "code"

#endif
