/* Makes one mistake, which a sanitizer must find.
 *
 *   planted_errors overrun|stale|overflow|leak [options of solve] */
#include "test_job.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    static test_job job;
    test_job_open(&job, argc - 2, argv + 2);
    device *d = job.machine.device;
    double *x = DEVICE_NEW(d, double, 5);
    if (!strcmp(argv[1], "overrun")) device_zero(d, x, 6 * sizeof *x);
    device_free(d, x);
    if (!strcmp(argv[1], "stale")) device_zero(d, x, sizeof *x);
    if (!strcmp(argv[1], "overflow")) printf("%d\n", INT32_MAX - 1 + argc);
    for (int i = 0; !strcmp(argv[1], "leak") && i < 10; i++) host_alloc(1, 100);
    return test_job_close(&job);
}
