/* What the commands that run under MPI share. */
#ifndef AMG_CLI_JOB_H
#define AMG_CLI_JOB_H

#include "run/machine.h"

/* Starts MPI, chooses each rank's GPU, and gives all ranks the options and the fault of rank 0. False if
 * there is a fault. With one, and no launcher, MPI is not started. */
bool job_start(options *o, fault *f);

typedef struct {
    bool (*read_options)(options *o, int argc, char **argv, fault *f);
    /* Collective. Called only if rank 0 understood its options, which all ranks then have. */
    void (*run)(report *r, fault *f);
} job_steps;

/* From the command line to the exit status, with MPI started in between. */
int job_main(job_steps steps, int argc, char **argv);

/* Collective. Shares rank 0's fault with opening the record. Without one, a crash now leaves its last words
 * there. */
amgscale_status job_agree_to_start(const report *r, const machine *m, fault *f);

#endif
