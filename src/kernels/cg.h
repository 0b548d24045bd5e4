/* Conjugate gradients: the vector kernels, and the scalar steps between them.
 *
 * The preconditioner works on rs = unit S r, where S is its diagonal scaling and unit = 1 / |b|, so that
 * fp32 holds the values whatever the scale of the system. It returns zs, and z = S zs. */
#ifndef AMG_KERNELS_CG_H
#define AMG_KERNELS_CG_H

#include "kernels/reals.h"

typedef enum {
    CG_RUNNING,
    CG_CONVERGED,
    CG_OUT_OF_ITERATIONS,
    CG_STAGNATED,
    CG_BROKE_DOWN, /* the method found no direction that helps */
    CG_INDEFINITE_PRECONDITIONER,
    CG_INDEFINITE_MATRIX,
    CG_NOT_FINITE,
    CG_INCONSISTENT,
    CG_PEER_STOPPED, /* for a reason that is not known */
    CG_FIXED_WORK,   /* all of --iterations are done */
    CG_NO_WORK       /* the system leaves them nothing to do */
} cg_outcome;

/* Where kernels leave their sums. Each group of three is one reduction. */
enum { SUM_PQ, SUM_RQ, SUM_QQ, SUM_RR, SUM_RSRS, SUM_RSZS, CG_SUMS };

typedef struct {
    double unit, target;        /* target = (rtol |b|)^2 */
    double r_unit, from_r_unit; /* the factor with which r is stored, and its inverse */
    double rr, rz, alpha, beta;
    double first_rz, rz_reach; /* a run also ends when r.z has fallen by that factor, if it is not zero */
    double least_rz;
    int32_t iterations, limit;
    cg_outcome outcome;
    bool diagonal; /* zs is rs itself */
    bool floats;   /* the matrix has floating parts */
    bool deflated; /* rounding may have left the matrix a negative eigenvalue, which CG can pass */
} cg_state;

/* An iteration ends with one of the last two. */
typedef enum {
    CG_AFTER_PRECONDITIONER,
    CG_AFTER_PRODUCT,
    CG_AFTER_UPDATE,  /* tests the new r.r */
    CG_BEFORE_UPDATE, /* takes the step after the product too, and tests |r - alpha q|^2 from its sums */
} cg_stage;

/* Rounding gives the residual of a floating part a mean, which CG cannot remove. Once little else is left, it
 * diverges as fast as it had converged. */
AMG_KERNEL bool cg_has_turned(const cg_state *s) {
    return s->floats && s->least_rz < 1e-12 * s->first_rz && s->rz > 100 * s->least_rz;
}

AMG_KERNEL void cg_test(cg_state *s, double rr) {
    s->rr = rr;
    if (!(rr < INFINITY))
        s->outcome = CG_NOT_FINITE;
    else if (rr <= s->target || (s->rz > 0 && s->rz < s->rz_reach * s->first_rz))
        s->outcome = CG_CONVERGED;
    else if (s->iterations >= s->limit)
        s->outcome = CG_OUT_OF_ITERATIONS;
    else if (cg_has_turned(s))
        s->outcome = CG_BROKE_DOWN;
}

/* Once there is an outcome, the rest of that iteration leaves x and r as they are. */
AMG_KERNEL void cg_advance(cg_state *s, const double *sums, cg_stage stage) {
    if (stage == CG_AFTER_PRECONDITIONER) {
        double rz = sums[s->diagonal ? SUM_RSRS : SUM_RSZS] / s->unit;
        cg_test(s, sums[SUM_RR]);
        if (!s->outcome && !(rz > 0 && rz < INFINITY)) s->outcome = CG_INDEFINITE_PRECONDITIONER;
        s->beta = s->outcome || s->rz == 0 ? 0 : rz / s->rz;
        s->rz = rz;
        if (s->first_rz == 0) s->first_rz = s->least_rz = rz;
        if (rz < s->least_rz) s->least_rz = rz;
    } else if (stage == CG_AFTER_PRODUCT) {
        if (!s->outcome && !(sums[SUM_PQ] > 0 || (s->deflated && sums[SUM_PQ] < 0)))
            s->outcome = sums[SUM_PQ] <= 0 ? CG_INDEFINITE_MATRIX : CG_NOT_FINITE;
        s->alpha = s->outcome ? 0 : s->rz / sums[SUM_PQ];
        s->iterations += !s->outcome;
    } else if (!s->outcome && stage == CG_AFTER_UPDATE) {
        cg_test(s, sums[SUM_RR]);
    } else if (!s->outcome) {
        /* Cancellation hides a fall by more than 1e-7. The next iteration's exact r.r then shows it. */
        double rr = s->rr - 2 * s->alpha * sums[SUM_RQ] / s->r_unit + s->alpha * (s->alpha * sums[SUM_QQ]);
        cg_test(s, rr < 1e-14 * s->rr ? 1e-14 * s->rr : rr);
    }
}

/* What the host reads after a burst of iterations that it did not watch. */
enum { CG_BURST = 256 };
typedef struct {
    cg_state state;
    int32_t passes; /* of the loop; the last may end before its iteration counts */
    bool go_on;
    double rr[CG_BURST]; /* after each iteration, as a ring */
} cg_progress;

typedef struct {
    cg_progress *progress;
    const double *sums;
    cg_stage stage;
} cg_step_args;

AMG_KERNEL void cg_step_kernel(cg_step_args k, amg_local unused) {
    (void)unused;
    cg_progress *p = k.progress;
    if (k.stage == CG_BEFORE_UPDATE) cg_advance(&p->state, k.sums, CG_AFTER_PRODUCT);
    cg_advance(&p->state, k.sums, k.stage);
    if (k.stage < CG_AFTER_UPDATE) return;
    p->rr[p->state.iterations % CG_BURST] = p->state.rr;
    p->go_on = ++p->passes % CG_BURST && !p->state.outcome;
}

typedef struct {
    const cg_state *state;
    double *x;
    const double *true_r;
    amg_precision working; /* of the next three. In fp64, r is the true residual's own array. */
    void *r, *p;
    const void *q;
    amg_precision precision; /* of the next three */
    const void *scale;       /* optional */
    void *rs;
    const void *zs;
} cg_vectors;

typedef cg_vectors cg_residual_args, cg_direction_args;

/* r -= alpha q, or without q, r = the true residual. Then the preconditioner's input. The sums are r.r and
 * rs.rs. */
AMG_KERNEL void cg_residual_kernel(cg_residual_args k, amg_local i, double *sums) {
    const double alpha = k.state->alpha, r_unit = k.state->r_unit;
    double r = k.q ? load_real(k.r, k.working, (size_t)i) : r_unit * k.true_r[i];
    const double q = k.q ? load_real(k.q, k.working, (size_t)i) : 0;
    const double scale = k.state->unit * (k.scale ? load_real(k.scale, k.precision, (size_t)i) : 1);
    if (alpha != 0) r -= (alpha * r_unit) * q;
    if (alpha != 0 || k.r != k.true_r) store_real(k.r, k.working, (size_t)i, r);
    r *= k.state->from_r_unit;
    store_real(k.rs, k.precision, (size_t)i, scale * r);
    sums[0] += r * r;
    sums[1] += (scale * r) * (scale * r);
}

/* p = z + beta p. The last iteration's x += alpha p happens here, where p is being read anyway. */
AMG_KERNEL void cg_direction_kernel(cg_direction_args k, amg_local i) {
    const double p = load_real(k.p, k.working, (size_t)i), x = k.x[i], alpha = k.state->alpha;
    double z = k.zs ? load_real(k.zs, k.precision, (size_t)i) : 0;
    if (k.zs && k.scale) z *= load_real(k.scale, k.precision, (size_t)i);
    if (k.zs) store_real(k.p, k.working, (size_t)i, z + k.state->beta * p);
    if (alpha != 0) k.x[i] = x + alpha * p;
}

#endif
