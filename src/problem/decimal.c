/* strtod() would take most of the time of reading a matrix, so it gets only the rare cases. */
#include "problem/decimal.h"

#include "base/types.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXACT_DIGITS = 19, MOST_DIGITS = 1100 /* of a double that is printed in full */ };

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_sign(char c) { return c == '+' || c == '-'; }

/* With both factors exact, one operation rounds once (Clinger 1990). In a wider type, rounding its result
 * again gives the same unless that lies just between two doubles. */
static bool scale_exactly(uint64_t digits, int exponent, double *value) {
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                         1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                         1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (abs(exponent) >= AMG_COUNT(powers)) return false;
    const long double power = powers[abs(exponent)];
    if (digits >> DBL_MANT_DIG == 0 && abs(exponent) <= 22 && FLT_EVAL_METHOD == 0) {
        *value = exponent < 0 ? (double)digits / (double)power : (double)digits * (double)power;
        return true;
    }
    if (LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113) return false;
    const long double wide = exponent < 0 ? digits / power : digits * power;
    *value = (double)wide;
    const long double beyond = wide + (wide - *value);
    return beyond == wide || (double)beyond != beyond;
}

/* Without a point, the locale has no say. */
static double scale_slowly(const char *digits, const char *end, int exponent) {
    char text[MOST_DIGITS + 16], *next = text;
    for (; digits < end; digits++)
        if (*digits != '.') *next++ = *digits;
    snprintf(next, 16, "e%d", exponent);
    return strtod(text, NULL);
}

static const char *read_exponent(const char *text, bool has_point, int *exponent) {
    const bool lettered = (*text | ' ') == 'e' || (*text | ' ') == 'd';
    if (!lettered && !(has_point && is_sign(*text))) return text;
    const char *sign = text + lettered, *first = sign + is_sign(*sign), *end = first;
    int size = 0;
    for (; is_digit(*end); end++) size = AMG_MIN(10 * size + (*end - '0'), 100000);
    if (lettered ? end == first : end - first != 3) return text;
    *exponent += *sign == '-' ? -size : size;
    return end;
}

static const char *read_digits(const char *text, uint64_t *digits) {
    uint64_t number = *digits;
    for (; is_digit(*text); text++) number = 10 * number + (uint64_t)(*text - '0');
    *digits = number;
    return text;
}

const char *decimal_read(const char *text, double *value) {
    uint64_t digits = 0;
    const char *first = text + is_sign(*text), *point = read_digits(first, &digits);
    const bool has_point = *point == '.';
    const char *last = has_point ? read_digits(point + 1, &digits) : point;
    ptrdiff_t count = last - first - has_point;
    if (!count || count > MOST_DIGITS) return NULL;
    int exponent = has_point ? (int)(point + 1 - last) : 0;
    const char *end = read_exponent(last, has_point, &exponent);

    for (const char *c = first; count > EXACT_DIGITS && (*c == '0' || c == point); c++) count -= c != point;
    if (count > EXACT_DIGITS || !scale_exactly(digits, exponent, value))
        *value = scale_slowly(first, last, exponent);
    if (*text == '-') *value = -*value;
    return end;
}
