/* The values of a sweep as a parameter of the report. */
#ifndef APP_SWEEP_JSON_H
#define APP_SWEEP_JSON_H

#include "app/values.h"
#include "report/document/document.h"

/* An array of whole numbers. Puts nothing for an empty sweep. */
void put_sweep(json_t *object, enum key key, const struct sweep *sweep);

#endif
