/* Rows as CSV. */
#ifndef REPORT_CSV_H
#define REPORT_CSV_H

#include "report/report.h"

/* A header, then the rows. Fields that no row has are left out. */
void csv_print(const json_t *rows, const enum key *fields, FILE *out);

#endif
