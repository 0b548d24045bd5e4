/* A message that did not arrive as it was sent. */
#ifndef AMG_COMM_BAD_MESSAGE_H
#define AMG_COMM_BAD_MESSAGE_H

#include "base/fault.h"
#include "comm/transfer.h"

typedef struct {
    int64_t exchange, bytes; /* no bytes: there is none */
    int32_t level, sender, receiver;
    char phase[16], operation[16], buffers[16];
} bad_message;

/* Collective. Of the ranks' bad messages, the earliest. */
bad_message bad_message_first(MPI_Comm mpi, bad_message mine);

/* Local. `m` is one that this rank received. */
bad_message bad_message_of(site s, const message *m, int rank);
void bad_message_fault(const bad_message *bad, fault *f);

#endif
