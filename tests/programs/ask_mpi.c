/* Prints whether the loaded MPI is found to take CUDA's buffers, and then HIP's. */
#include "comm/aware.h"

#include <mpi.h>
#include <stdio.h>

int main(void) {
    MPI_Init(NULL, NULL);
    for (gpu_runtime runtime = GPU_CUDA; runtime <= GPU_HIP; runtime++) {
        mpi_ask_about(runtime);
        printf("%s %d\n", mpi_runtime_name(), mpi_flavour_loaded()->is_gpu_aware());
    }
    return MPI_Finalize();
}
