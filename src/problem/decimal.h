/* Decimal numbers as C and Fortran print them, in any locale. */
#ifndef AMG_PROBLEM_DECIMAL_H
#define AMG_PROBLEM_DECIMAL_H

/* Reads the number at `text`, rounded as by strtod(), and returns what follows it, or NULL if there is none.
 * The exponent may start with E or D or, as Fortran prints one of three digits, with its sign alone.
 * The text must end in a character that is no part of a number. */
const char *decimal_read(const char *text, double *value);

#endif
