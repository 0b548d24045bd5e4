/* The words of a verdict, from the rows of the present experiment. All functions are local. */
#ifndef AMG_PROBE_VERDICT_H
#define AMG_PROBE_VERDICT_H

#include "probe/bench.h"

/* Adds a sentence, with a capital letter. */
void verdict_say(bench *b, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* NULL if that was not measured. */
measurement *verdict_row(const bench *b, const char *item, const char *variant);

/* NULL without rows. */
const char *verdict_last_item(const bench *b);

/* By over 3%, and by more than the two spreads together. */
bool is_faster(const measurement *row, const measurement *rival);

/* "1.52 times as fast as", "1.20 times as slow as", or "no faster or slower than". */
phrase speed_against(const measurement *row, const measurement *rival);

/* "faster in 3 and slower in 1 of 5", over the items that have both variants. */
phrase verdict_tally(const bench *b, const char *variant, const char *rival);

#endif
