/* Prints whether the loaded MPI is found to take CUDA's buffers, and then HIP's. Standard error gets the last
 * words of a rank that has HIP's. */
#include "comm/aware.h"
#include "comm/last_words.h"

#include <mpi.h>
#include <stdio.h>

int main(void) {
    MPI_Init(NULL, NULL);
    last_words_prepare(MPI_COMM_WORLD); /* as in a run, before the device is known */
    for (gpu_runtime runtime = GPU_CUDA; runtime <= GPU_HIP; runtime++) {
        mpi_ask_about(runtime);
        printf("%s %d\n", mpi_runtime_name(), mpi_flavour_loaded()->is_gpu_aware());
    }
    last_words_say(&(transfer){.site = {1, "solve", "product", 0, BUFFERS_DEVICE}}, "crashed", false);
    return MPI_Finalize();
}
