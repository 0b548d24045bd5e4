/* P and R as the cycle multiplies with them. */
#include "amg/steps.h"
#include "kernels/scaling.h"

/* With S = D^-1/2 on each level, the scaled levels are linked by S_fine^-1 P S_coarse. */
void store_transfers(device *d, const amg_settings *settings, amg_level *level, const double *fine_scale,
                     const double *coarse_scale) {
    const amg_local rows = level->p.rows.rows;
    double *left = DEVICE_NEW(d, double, rows);
    LAUNCH(d, convert, each(rows), fine_scale, 1, true, FP64, left);
    level->p_op = operator_create_rounded(d, &level->p_layout, (entry_scaling){left, coarse_scale},
                                          settings->stored, settings->precision);
    level->r_op = operator_create_rounded(d, &level->r_layout, (entry_scaling){coarse_scale, left},
                                          settings->stored, settings->precision);
    device_free(d, left);
}
