/* h5boost, where it is in the process too. Our calls of H5Dread then go to it. */
#ifndef H5PROF_PRELOAD_BOOST_H
#define H5PROF_PRELOAD_BOOST_H

#include "call.h"

bool boost_is_loaded(void);

/* After an H5Dread, and before its time is divided: h5boost's decoding counts as filters. */
void boost_note_read(struct call *call);

#endif
