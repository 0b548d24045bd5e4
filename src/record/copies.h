/* For people: the copies between host and device in one solve, and why each kind is made. */
#ifndef AMG_RECORD_COPIES_H
#define AMG_RECORD_COPIES_H

#include "record/report.h"

#include <stdio.h>

/* Of level 0. Prints nothing if there were none. */
void print_copies(FILE *out, const report *r);

#endif
