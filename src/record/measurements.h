/* What the probes other than `mpi` find: experiments, each with a table of timed variants and a verdict.
 * docs/record.md describes each field. */
#ifndef AMG_RECORD_MEASUREMENTS_H
#define AMG_RECORD_MEASUREMENTS_H

#include "record/columns.h"

#include <stdio.h>

typedef struct {
    char name[16], question[128], size_unit[16], share_of[64], verdict[1024];
} experiment;

typedef struct {
    char experiment[16], item[24], variant[48], baseline[48];
    int64_t size;
    int32_t calls;
    double seconds, min_seconds, max_seconds, spread;
    double speedup, bandwidth, share, allocations, error;
} measurement;

typedef struct {
    char probe[16]; /* empty in any other report */
    int32_t repeats, largest;
    list experiments, measurements; /* those of one experiment, and of one item, are adjacent */
} measurement_report;

extern const column_spec measurement_report_columns[], experiment_columns[], measurement_columns[];

/* One experiment's question, table and verdict, for people. */
void experiment_print(FILE *out, const measurement_report *m, const experiment *e);

/* What the tables' columns mean; nothing if there are none. */
void measurements_explain(FILE *out, const measurement_report *m);

#endif
