/* What a run says of the files that it read. docs/record.md describes each field. */
#ifndef AMG_PROBLEM_FACTS_H
#define AMG_PROBLEM_FACTS_H

#include "base/types.h"

typedef struct {
    char matrix_format[24], matrix_checksum[17], partitioner[32];
    int64_t matrix_bytes, matrix_entries;
    bool matrix_symmetric;
    double read_seconds, partition_seconds;
} matrix_facts;

typedef struct {
    char rhs_format[24], rhs_checksum[17];
} rhs_facts;

#endif
