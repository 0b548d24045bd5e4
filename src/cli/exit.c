#include "cli/exit.h"

#include "comm/aware.h"
#include "comm/group.h"
#include "record/json.h"

#include <stdio.h>
#include <unistd.h>

/* Collective. Rank 0 chooses, since the ranks may have read different options. */
static bool is_chosen_to_report(void) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int chosen = json_rank_for_messages(ranks);
    group_broadcast(MPI_COMM_WORLD, 0, &chosen, sizeof chosen);
    return group_rank(MPI_COMM_WORLD) == chosen;
}

/* A launcher ends all ranks once one exits with an error, so they wait until the message is out. */
int exit_with(fault *f) {
    int started = 0;
    MPI_Initialized(&started);
    if (started) group_agree(MPI_COMM_WORLD, f);
    if (f->status && (started ? is_chosen_to_report() : launcher_rank() <= 0))
        fprintf(stderr, "amgscale: %s\n", f->text);
    if (started) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    } else if (launcher_rank() > 0)
        sleep(2);
    return (int)f->status;
}
