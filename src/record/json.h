/* Writes JSON on one line. */
#ifndef AMG_RECORD_JSON_H
#define AMG_RECORD_JSON_H

#include "record/report.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool needs_comma;
} json;

/* `name` is NULL inside an array and at the top. */
void json_open(json *j, const char *name, char bracket);
void json_close(json *j, char bracket);
void json_text(json *j, const char *name, const char *value);
void json_real(json *j, const char *name, double value); /* null unless finite */
void json_integer(json *j, const char *name, int64_t value);
void json_bool(json *j, const char *name, bool value);

/* Members of the open object. */
void json_fields(json *j, const column_spec *columns, const void *object);
void json_facts(json *j, const list *facts);

/* Sends all that others write to standard output to standard error, as MPI libraries log there. Only the
 * stream below still reaches the real one. For the program, not for the library. */
void json_claim_standard_output(void);
FILE *json_standard_output(void);

/* The rank that writes the job's progress and its error. After a claim that is not the one that prints the
 * JSON: Open MPI 5 reads a long line in pieces, and puts a waiting piece before the same rank's next output
 * on any stream. */
int json_rank_for_messages(int ranks);

/* The summary that --json prints, and flushes. */
void json_print_report(FILE *out, const report *r);
void json_print_probe(FILE *out, const report *r);

#endif
