/* The environment variables by which h5boost instructs the preloaded library. */
#ifndef H5BOOST_VARIABLES_H
#define H5BOOST_VARIABLES_H

#define ENV_THREADS "H5BOOST_THREADS"
#define ENV_MEMORY "H5BOOST_MEMORY" /* in bytes */
#define ENV_VERIFY "H5BOOST_VERIFY"

/* Where the tally is open in h5boost itself, as a link in /proc, and its name. On another machine
 * the link may lead to anything, and the name then differs. */
#define ENV_TALLY "H5BOOST_TALLY"
#define ENV_TALLY_NAME "H5BOOST_TALLY_NAME"

#endif
