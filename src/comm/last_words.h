/* What a rank says when a transfer ends it: a line on standard error, and a line of JSON in a file beside the
 * record, since no record can be written then. Local. */
#ifndef AMG_COMM_LAST_WORDS_H
#define AMG_COMM_LAST_WORDS_H

#include "comm/transfer.h"

/* Asks MPI now for what cannot be asked later. */
void last_words_prepare(MPI_Comm mpi);

/* Names the file: the record's path with ".fault" added. Rank 0 removes one that an earlier run left. */
void last_words_go_beside(const char *record);

/* Allocates nothing and calls no MPI, so a signal handler or another thread can call it, once.
 * `what` follows "rank N". With `waiting`, the sentence lists only the messages that have not completed. */
void last_words_say(const transfer *t, const char *what, bool waiting);

#endif
