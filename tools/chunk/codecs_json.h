/* A study of codecs in chunk's report. */
#ifndef CHUNK_CODECS_JSON_H
#define CHUNK_CODECS_JSON_H

#include "advice/rewrites.h"
#include "codecs.h"
#include "report/document/document.h"

/* The recommended one is added to the rewrites. */
void report_put_codecs(json_t *report, const struct codec_study *study, struct rewrites *rewrites);

#endif
