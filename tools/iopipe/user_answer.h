/* The answer under --file: is it the disk or HDF5? */
#ifndef IOPIPE_USER_ANSWER_H
#define IOPIPE_USER_ANSWER_H

#include "answer.h"

/* Sets the text and the limit of an answer about reads. It is left as it is if no HDF5 row ran. */
void user_answer_word(const struct workload *workload, const struct device_results *results,
                      struct answer *answer);

#endif
