/* Solvers for callers that hold no communicator of C's. */
#include "amgscale.h"

#include "capture/other_mpi.h"

#include <stdlib.h>

static void finish_mpi(void) {
    int finished = 0;
    MPI_Finalized(&finished);
    if (!finished) MPI_Finalize();
}

/* Then no call of MPI is safe, and amgscale_create says why. */
static bool has_other_mpi(void) {
    char mismatch[OTHER_MPI_TEXT];
    return finds_other_mpi(mismatch);
}

amgscale_status amgscale_create_alone(amgscale_solver **solver) {
    if (has_other_mpi()) return amgscale_create(MPI_COMM_NULL, solver);
    int started = 0, provided = 0;
    MPI_Initialized(&started);
    if (!started && MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) == MPI_SUCCESS)
        atexit(finish_mpi);
    return amgscale_create(MPI_COMM_SELF, solver);
}

amgscale_status amgscale_create_fortran(MPI_Fint communicator, amgscale_solver **solver) {
    if (has_other_mpi()) return amgscale_create(MPI_COMM_NULL, solver);
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return amgscale_create(started && !finished ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, solver);
}
