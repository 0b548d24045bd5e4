/* What --audit found. docs/record.md describes each field. */
#ifndef AMG_RECORD_AUDIT_REPORT_H
#define AMG_RECORD_AUDIT_REPORT_H

#include "record/columns.h"

#include <stdio.h>

/* One quantity of one rank. `driver` is what the driver saw of our own calls, to set beside `ledger`. */
typedef struct {
    int32_t rank;
    char counter[24];
    int64_t ledger, driver, mpi, libraries;
} audit_count;

/* Copies that are alike, as the driver saw them. */
typedef struct {
    int32_t rank, level;
    char direction[16], cause[16], operation[16];
    int64_t bytes, count, count_in_iteration;
} audit_copy;

typedef struct {
    bool agrees;
    int32_t iteration;   /* whose copies are counted apart; UNKNOWN_COUNT if none ran by itself */
    list counts, copies; /* by rank; no counts without an audit */
} audit_report;

extern const column_spec audit_columns[], audit_count_columns[], audit_copy_columns[];

/* The counts of all ranks together, and the copies of rank 0, for people. */
void audit_print(FILE *out, const audit_report *a);

#endif
