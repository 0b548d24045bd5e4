/* The start and the end of a test program that takes the options of solve. */
#ifndef AMG_TESTS_TEST_JOB_H
#define AMG_TESTS_TEST_JOB_H

#include "run/machine.h"

#include <stdio.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fault_abort("%s:%d: %s", __FILE__, __LINE__, #condition))

typedef struct {
    report report;
    machine machine;
} test_job;

static inline void test_job_open(test_job *job, int count, char **words) {
    fault f = {0};
    MPI_Init(NULL, NULL);
    options_defaults(&job->report.options);
    if (!options_read_arguments(&job->report.options, count, words, &f) ||
        machine_open(&job->machine, MPI_COMM_WORLD, &job->report, &f))
        fault_abort("%s", f.text);
}

static inline int test_job_close(test_job *job) {
    machine_close(&job->machine);
    report_free(&job->report);
    return MPI_Finalize();
}

#endif
