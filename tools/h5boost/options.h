/* h5boost's command line. */
#ifndef H5BOOST_OPTIONS_H
#define H5BOOST_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct h5boost_options {
    /* Where these are 0, each process of the command chooses for itself. */
    uint64_t threads;
    uint64_t memory_bytes;

    bool verify;
    bool verbose;
    char **command;
};

/* Returns -1 on bad usage, with no message recorded if getopt has printed one. */
int h5boost_parse_options(int argc, char **argv, struct h5boost_options *options);

#endif
