/* A slow network for chosen messages: the wait for the solver's messages whose sizes in bytes are listed in
 * DELAYED_SIZES takes DELAY_MS longer. Preload it. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int delayed;

static int is_listed(int bytes, MPI_Comm comm) {
    char name[MPI_MAX_OBJECT_NAME], *next = getenv("DELAYED_SIZES");
    int length;
    PMPI_Comm_get_name(comm, name, &length);
    if (!next || strcmp(name, "amgscale solver") != 0) return 0;
    for (long size; (size = strtol(next, &next, 10));)
        if (size == bytes) return 1;
    return 0;
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
    delayed |= type == MPI_BYTE && is_listed(count, comm);
    return PMPI_Irecv(buffer, count, type, from, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) {
    const char *milliseconds = getenv("DELAY_MS");
    if (delayed && milliseconds) usleep(1000 * (useconds_t)atoi(milliseconds));
    delayed = 0;
    return PMPI_Waitall(count, requests, statuses);
}
