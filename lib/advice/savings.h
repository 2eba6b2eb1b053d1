/* What a cure would take off a program's elapsed time, in seconds. */
#ifndef ADVICE_SAVINGS_H
#define ADVICE_SAVINGS_H

#include "advice/findings.h"

/* For so much time in HDF5, summed over threads and processes; NaN without a profiled run. */
double saving_in_hdf5(const struct evidence *evidence, double ns);

/* Gives a finding the saving of a cure that the model has tried, and the members that this is for.
 * With a profile, the model gives only the proportion. */
void credit_by_model(struct finding *finding, const struct evidence *evidence,
                     const struct prediction *cured);

/* What a wrapper such as h5py took around these calls. Only as much of the time between them is
 * counted as such a wrapper can take, so what the program computes there is left out. */
double wrapper_seconds(const struct evidence *evidence, const struct call_site *site,
                       const struct usage *usage);

/* The same for so many opens of a file, and for calls on attributes and groups that took so long.
 */
double wrapper_seconds_opening(const struct evidence *evidence, const struct call_site *site,
                               uint64_t opens);
double wrapper_seconds_beside(const struct evidence *evidence, const struct call_site *site,
                              uint64_t hdf5_ns);

/* All that calls on a dataset take, with those that lead up to them and with their wrapper. */
double seconds_of_calls(const struct evidence *evidence, const struct call_site *site,
                        const struct usage *usage);

/* About what HDF5 takes for so many bytes in one call, without filters. */
double bulk_ns(uint64_t bytes);

/* What these calls' filters would still take, were the same data in large chunks. */
double bulk_filters_ns(const struct usage *usage);

/* Whether it is enough to raise a finding that goes by time alone. */
bool is_worth_saving(const struct evidence *evidence, double seconds);

#endif
