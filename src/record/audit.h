/* --audit: one more solve, which the device's driver records, set beside the ledger. */
#ifndef AMG_RECORD_AUDIT_H
#define AMG_RECORD_AUDIT_H

#include "record/report.h"
#include "solver/solver.h"

/* Local. Makes it a fault if the options ask for an audit that cannot be made. */
void audit_check(const backend *b, const options *o, fault *f);

/* Collective. Leaves the ledger as it was. If the driver gives no account, a note says why. */
void audit_solve(report *r, MPI_Comm group, solver *s);

#endif
