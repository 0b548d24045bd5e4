#include "solver/preconditioner.h"

#include "base/options.h"
#include "kernels/scaling.h"

#include <stdlib.h>

preconditioner preconditioner_create(comm *c, int kind, const amg_settings *settings,
                                     const linear_system *system, const layout *fine_layout) {
    device *d = c->device;
    const amg_local rows = system->a.rows.rows;
    preconditioner pc = {.precision = kind == PC_AMG ? settings->precision : FP64};
    diagonal_scaling scaling = matrix_scaling(c, &system->a, NULL);
    if (scaling.null_rows)
        fault_set(&d->fault, AMGSCALE_BAD_INPUT,
                  "%s rows of the matrix have no positive, finite diagonal entry",
                  phrase_count(scaling.null_rows).text);
    if (kind != PC_NONE) {
        /* A constant factor changes no iterate, and this one keeps S within the range of fp32. */
        pc.scale = device_alloc(d, (size_t)rows * precision_bytes(pc.precision));
        LAUNCH(d, convert, each(rows), scaling.scale, 1 / scaling.mean_scale, false, pc.precision, pc.scale);
    }
    if (kind != PC_AMG) pc.input = DEVICE_NEW(d, double, rows);
    if (comm_agree(c) || kind != PC_AMG) {
        device_free(d, scaling.scale);
        return pc;
    }
    pc.amg = HOST_NEW(amg_hierarchy, 1);
    amg_setup(c, pc.amg, settings, system, fine_layout, scaling);
    pc.input = pc.amg->level[0].b;
    return pc;
}

const void *preconditioner_apply(comm *c, const preconditioner *pc, double *sum) {
    return pc->amg ? amg_cycle(c, pc->amg, sum) : pc->input;
}

bool preconditioner_retreat(preconditioner *pc) {
    if (!pc->amg || pc->amg->cautious) return false;
    pc->amg->cautious = true;
    return true;
}

void preconditioner_free(device *d, preconditioner *pc) {
    if (pc->amg)
        amg_free(d, pc->amg);
    else
        device_free(d, pc->input);
    free(pc->amg);
    device_free(d, pc->scale);
    *pc = (preconditioner){0};
}
