/* Sends checked messages round rings of ranks, within nodes and across them, and times them. */
#ifndef AMG_PROBE_MPI_PROBE_H
#define AMG_PROBE_MPI_PROBE_H

#include "comm/comm.h"
#include "record/report.h"

/* Collective. Adds a row to the report's probe for each link and each size up to `largest`, and updates its
 * verdict. `node` holds this node's ranks. On a fault the communicator has failed; if a message was bad, the
 * report's patterns are the exchange that it was in. */
void probe_mpi(comm *c, MPI_Comm node, buffer_kind kind, size_t largest, report *r);

#endif
