/* Arrays whose precision is chosen at run time. */
#ifndef AMG_KERNELS_REALS_H
#define AMG_KERNELS_REALS_H

#include "kernels/kernel.h"

#define FIXED16_UNIT (1.0F / 32768)

AMG_KERNEL int16_t fixed16_of(double value) {
    float units = (float)value / FIXED16_UNIT;
    units = units > -INT16_MAX ? units : -INT16_MAX;
    units = units < INT16_MAX ? units : INT16_MAX;
    return (int16_t)(units + copysignf(0.5F, units));
}

AMG_KERNEL void store_real(void *array, amg_precision precision, size_t at, double value) {
    if (precision == FP64)
        ((double *)array)[at] = value;
    else if (precision == FP32)
        ((float *)array)[at] = (float)value;
    else
        ((int16_t *)array)[at] = fixed16_of(value);
}

/* For vectors, which are never FIXED16. */
AMG_KERNEL double load_real(const void *array, amg_precision precision, size_t at) {
    return precision == FP64 ? ((const double *)array)[at] : ((const float *)array)[at];
}

#endif
