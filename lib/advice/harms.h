/* What new chunks do to the accesses that other programs usually make. Those have the present
 * cache, and not the advised one. */
#ifndef ADVICE_HARMS_H
#define ADVICE_HARMS_H

#include "model/prediction.h"

#define MAX_USUAL_ACCESSES 5

struct usual_access {
    const char *name; /* such as "writing frame by frame" */
    struct pattern pattern;
    double present_s; /* by the rough formula */
};

struct usual_accesses {
    const struct model_workload *workload;
    struct usual_access items[MAX_USUAL_ACCESSES];
    size_t count;
};

/* The workload must outlive them. */
void usual_accesses_list(struct usual_accesses *usual, const struct model_workload *workload);

/* The sum of the logarithms of the slow-downs: quick enough to search shapes with. */
double rough_harm(const struct usual_accesses *usual, const struct shape *chunk);

struct harm {
    const char *name;
    enum operation operation;
    struct shape window;
    double before_s, after_s;
};

/* Those that are clearly slowed, the worst first. */
struct harms {
    struct harm items[MAX_USUAL_ACCESSES];
    size_t count;
};

int harms_predict(const struct model_workload *workload, const struct shape *chunk,
                  struct harms *harms);

#endif
