/* hypre's PCG with BoomerAMG. */
#include "peer/adapter.h"

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_parcsr_ls.h> /* for the levels' sizes and the allocator */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#if defined(HYPRE_USING_CUDA)
#define GPU_ABILITIES .runs_on_gpu = true, .runtime = GPU_CUDA
#elif defined(HYPRE_USING_HIP)
#define GPU_ABILITIES .runs_on_gpu = true, .runtime = GPU_HIP
#else
#define GPU_ABILITIES .runs_on_gpu = false
#endif

/* Before 2.33 the switch leaves the halo exchange as it was built. */
#if HYPRE_RELEASE_NUMBER >= 23300
#define AWARENESS AWARE_SWITCHES
#elif defined(HYPRE_WITH_GPU_AWARE_MPI)
#define AWARENESS AWARE_ALWAYS
#else
#define AWARENESS AWARE_NEVER
#endif

/* The method is BoomerAMG's own default, since the faster ones break down on many matrices. These only choose
 * how a GPU computes it. docs/peers.md repeats them. */
static const char ON_GPU[] = "keep_transpose=1 module_rap2=1 vendor_spgemm=0";

static HYPRE_Int use_vendor_spgemm(HYPRE_Solver amg, HYPRE_Int use) {
    (void)amg;
    return HYPRE_SetSpGemmUseVendor(use);
}

static HYPRE_Int use_vendor_spmv(HYPRE_Solver amg, HYPRE_Int use) {
    (void)amg;
    return HYPRE_SetSpMVUseVendor(use);
}

static HYPRE_Int relax_down(HYPRE_Solver amg, HYPRE_Int type) {
    return HYPRE_BoomerAMGSetCycleRelaxType(amg, type, 1);
}
static HYPRE_Int relax_up(HYPRE_Solver amg, HYPRE_Int type) {
    return HYPRE_BoomerAMGSetCycleRelaxType(amg, type, 2);
}
static HYPRE_Int relax_coarse(HYPRE_Solver amg, HYPRE_Int type) {
    return HYPRE_BoomerAMGSetCycleRelaxType(amg, type, 3);
}

/* They are applied in this order, so that a particular one follows a general one. */
// clang-format off
#define WHOLE(name, Name) {name, HYPRE_BoomerAMGSet##Name, NULL}
#define REAL(name, Name) {name, NULL, HYPRE_BoomerAMGSet##Name}
static const struct {
    const char *name;
    HYPRE_Int (*set_whole)(HYPRE_Solver amg, HYPRE_Int value);
    HYPRE_Int (*set_real)(HYPRE_Solver amg, HYPRE_Real value);
} SETTINGS[] = {
    WHOLE("num_functions", NumFunctions),
    WHOLE("max_levels", MaxLevels), WHOLE("max_coarse_size", MaxCoarseSize), WHOLE("min_coarse_size", MinCoarseSize),
    WHOLE("coarsen_type", CoarsenType), REAL("strong_threshold", StrongThreshold), REAL("max_row_sum", MaxRowSum),
    WHOLE("interp_type", InterpType), WHOLE("p_max_elmts", PMaxElmts), REAL("trunc_factor", TruncFactor),
    WHOLE("agg_num_levels", AggNumLevels), WHOLE("agg_interp_type", AggInterpType), WHOLE("num_paths", NumPaths),
    WHOLE("agg_p_max_elmts", AggPMaxElmts), WHOLE("agg_p12_max_elmts", AggP12MaxElmts),
    REAL("agg_trunc_factor", AggTruncFactor), REAL("non_galerkin_tol", NonGalerkinTol),
    WHOLE("keep_transpose", KeepTranspose), WHOLE("rap2", RAP2), WHOLE("module_rap2", ModuleRAP2),
    WHOLE("cycle_type", CycleType), WHOLE("num_sweeps", NumSweeps), WHOLE("relax_type", RelaxType),
    {"relax_down", relax_down}, {"relax_up", relax_up}, {"relax_coarse", relax_coarse},
    WHOLE("relax_order", RelaxOrder), REAL("relax_wt", RelaxWt), REAL("outer_wt", OuterWt),
    WHOLE("cheby_order", ChebyOrder), REAL("cheby_fraction", ChebyFraction), WHOLE("cheby_eig_est", ChebyEigEst),
    {"vendor_spgemm", use_vendor_spgemm}, {"vendor_spmv", use_vendor_spmv}};
// clang-format on

enum { NUM_FUNCTIONS, SETTING_COUNT = AMG_COUNT(SETTINGS) };

static struct {
    const peer_request *request;
    double value[SETTING_COUNT]; /* NaN leaves hypre's default */
    list *settings;
    HYPRE_Int rows;
    double tolerance;
    HYPRE_IJMatrix ij_a;
    HYPRE_IJVector ij_b, ij_x;
    HYPRE_ParCSRMatrix a;
    HYPRE_ParVector b, x;
    HYPRE_Solver pcg, amg;
} the;

static bool refuse_name(const char *name, fault *f) {
    const char *names[SETTING_COUNT + 1] = {0};
    for (int i = 0; i < SETTING_COUNT; i++) names[i] = SETTINGS[i].name;
    return fault_set(f, AMGSCALE_BAD_INPUT,
                     "--solver-options: hypre has no setting '%s' here; did you mean %s?", name,
                     text_nearest(name, names));
}

/* Reads `name=value` pairs between spaces or commas. */
static bool read_settings(const char *text, fault *f) {
    while (*(text += strspn(text, " \t,;"))) {
        phrase name = phrase_of("%.*s", (int)strcspn(text, "= \t,;"), text);
        int i = 0;
        while (i < SETTING_COUNT && !text_same_name(name.text, SETTINGS[i].name)) i++;
        if (i == SETTING_COUNT) return refuse_name(name.text, f);
        text += strlen(name.text);
        text += strspn(text, " \t");
        char *end = NULL;
        double value = *text == '=' ? strtod(text + 1, &end) : NAN;
        bool whole = SETTINGS[i].set_whole;
        if (!end || end == text + 1 || !(fabs(value) < 1e9) || !strchr(" \t,;", *end) ||
            (whole && value != floor(value)))
            return fault_set(f, AMGSCALE_BAD_INPUT, "--solver-options: write %s=VALUE, with a %snumber",
                             SETTINGS[i].name, whole ? "whole " : "");
        the.value[i] = value;
        text = end;
    }
    return true;
}

static void create_amg(fault *f) {
    HYPRE_BoomerAMGCreate(&the.amg);
    HYPRE_BoomerAMGSetTol(the.amg, 0);
    HYPRE_BoomerAMGSetMaxIter(the.amg, 1);
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (isnan(the.value[i])) continue;
        if (SETTINGS[i].set_whole ? SETTINGS[i].set_whole(the.amg, (HYPRE_Int)the.value[i])
                                  : SETTINGS[i].set_real(the.amg, the.value[i]))
            fault_set(f, AMGSCALE_BAD_INPUT, "--solver-options: hypre refuses %s=%g", SETTINGS[i].name,
                      the.value[i]);
        HYPRE_ClearAllErrors();
    }
}

static void tear_down(void) {
    if (the.pcg) HYPRE_ParCSRPCGDestroy(the.pcg);
    if (the.amg) HYPRE_BoomerAMGDestroy(the.amg);
    the.pcg = the.amg = NULL;
}

#if defined(HYPRE_USING_CUDA) || defined(HYPRE_USING_HIP)
static void allocate(void **memory, size_t bytes) {
    *memory = the.request->allocate(the.request->context, bytes);
}
static void release(void *memory) { the.request->release(the.request->context, memory); }
#endif

static void choose_machine(const peer_request *request, fault *f) {
    HYPRE_SetMemoryLocation(request->on_gpu ? HYPRE_MEMORY_DEVICE : HYPRE_MEMORY_HOST);
    HYPRE_SetExecutionPolicy(request->on_gpu ? HYPRE_EXEC_DEVICE : HYPRE_EXEC_HOST);
    if (!request->on_gpu) return;
#if defined(HYPRE_USING_CUDA) || defined(HYPRE_USING_HIP)
    /* Without a pool, its set-up spends most of its time in the driver. */
    if (request->options->pool == SWITCH_ON) {
        hypre_SetUserDeviceMalloc(allocate);
        hypre_SetUserDeviceMfree(release);
    }
#endif
#if HYPRE_RELEASE_NUMBER >= 23100
    (void)f;
    HYPRE_DeviceInitialize();
    HYPRE_SetGpuAwareMPI(request->gpu_aware);
#else
    fault_set(f, AMGSCALE_MACHINE, "on a GPU, --solver hypre needs hypre 2.31 or later");
#endif
}

static void spell_out_settings(void) {
    list *settings = the.settings;
    settings->count = 0;
    for (int i = 0; i < SETTING_COUNT; i++)
        if (!isnan(the.value[i]))
            text_append(settings, "%s%s=%s", settings->count ? " " : "", SETTINGS[i].name,
                        phrase_real(the.value[i]).text);
    if (!settings->count) text_append(settings, "%s", "hypre's defaults");
}

static void open_library(const peer_request *request, list *version, list *settings, fault *f) {
    the.settings = settings;
    the.request = request;
    HYPRE_Init();
    choose_machine(request, f);
    text_append(version, "%s", HYPRE_RELEASE_VERSION);
    for (int i = 0; i < SETTING_COUNT; i++) the.value[i] = NAN;
    if (request->options->pc == PC_AMG && request->on_gpu) read_settings(ON_GPU, f);
    if (!read_settings(request->options->solver_options, f)) return;
    spell_out_settings();
    create_amg(f); /* so that a bad value shows before any work */
    tear_down();
}

/* hypre's errors are flags that stay set. Those of convergence are left to the check of the residual. */
static void check(const char *what, HYPRE_Int ignored, fault *f) {
    HYPRE_Int flags = HYPRE_GetError() & ~ignored;
    HYPRE_ClearAllErrors();
    if (flags)
        fault_set(f, AMGSCALE_MACHINE, "hypre failed in %s, with error flags %d%s", what, (int)flags,
                  the.request->options->solver_options[0] ? "; check --solver-options" : "");
}

static HYPRE_IJVector load_vector(const peer_system *s, HYPRE_ParVector *vector) {
    HYPRE_IJVector ij = NULL;
    HYPRE_IJVectorCreate(the.request->mpi, (HYPRE_BigInt)s->first, (HYPRE_BigInt)(s->first + s->rows - 1),
                         &ij);
    HYPRE_IJVectorSetObjectType(ij, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(ij);
    if (s->rows) HYPRE_IJVectorSetValues(ij, s->rows, s->row, s->b);
    HYPRE_IJVectorAssemble(ij);
    HYPRE_IJVectorGetObject(ij, (void **)vector);
    return ij;
}

static void load(const peer_system *s, fault *f) {
    const HYPRE_BigInt first = (HYPRE_BigInt)s->first, last = first + s->rows - 1;
    the.rows = s->rows;
    the.tolerance = s->tolerance;
    if (s->block > 1 && isnan(the.value[NUM_FUNCTIONS])) the.value[NUM_FUNCTIONS] = s->block;
    spell_out_settings();
    HYPRE_IJMatrixCreate(the.request->mpi, first, last, first, last, &the.ij_a);
    HYPRE_IJMatrixSetObjectType(the.ij_a, HYPRE_PARCSR);
    if (!the.request->on_gpu && s->rows) HYPRE_IJMatrixSetRowSizes(the.ij_a, s->length);
    HYPRE_IJMatrixInitialize(the.ij_a);
    if (s->rows)
        HYPRE_IJMatrixSetValues2(the.ij_a, s->rows, s->length, s->row, s->start, s->column, s->value);
    HYPRE_IJMatrixAssemble(the.ij_a);
    HYPRE_IJMatrixGetObject(the.ij_a, (void **)&the.a);
    the.ij_b = load_vector(s, &the.b);
    the.ij_x = load_vector(s, &the.x);
    check("taking the matrix", 0, f);
}

static void set_up(fault *f) {
    const options *o = the.request->options;
    HYPRE_ParCSRPCGCreate(the.request->mpi, &the.pcg);
    HYPRE_ParCSRPCGSetTol(the.pcg, 0);
    HYPRE_ParCSRPCGSetAbsoluteTol(the.pcg, the.tolerance);
    HYPRE_ParCSRPCGSetTwoNorm(the.pcg, 1);
    if (o->pc == PC_AMG) {
        create_amg(f);
        HYPRE_ParCSRPCGSetPrecond(the.pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, the.amg);
    } else if (o->pc == PC_JACOBI)
        HYPRE_ParCSRPCGSetPrecond(the.pcg, HYPRE_ParCSRDiagScale, HYPRE_ParCSRDiagScaleSetup, NULL);
    HYPRE_ParCSRPCGSetup(the.pcg, the.a, the.b, the.x);
    /* A tiny floating part leaves a coarse row of zeros. hypre then blames its first argument, but finishes
     * its set-up, and the residual tells whether that serves. */
    const HYPRE_Int first_argument = HYPRE_ERROR_ARG | 1 << 3;
    check("its set-up", first_argument, f);
}

static double *values_of(HYPRE_ParVector v) { return hypre_VectorData(hypre_ParVectorLocalVector(v)); }

static int solve(const double *b, int most_iterations, double *x, fault *f) {
    HYPRE_Int iterations = 0;
    if (b) the.request->copy(the.request->context, values_of(the.b), b, (size_t)the.rows * sizeof *b, true);
    HYPRE_ParVectorSetConstantValues(the.x, 0);
    HYPRE_ParCSRPCGSetMaxIter(the.pcg, most_iterations);
    HYPRE_ParCSRPCGSolve(the.pcg, the.a, the.b, the.x);
    HYPRE_ParCSRPCGGetNumIterations(the.pcg, &iterations);
    check("its solve", HYPRE_ERROR_CONV | HYPRE_ERROR_GENERIC, f);
    the.request->copy(the.request->context, x, values_of(the.x), (size_t)the.rows * sizeof *x, true);
    return (int)iterations;
}

static void describe(peer_findings *found) {
    const hypre_ParAMGData *amg = (const hypre_ParAMGData *)the.amg;
    found->levels = amg ? AMG_MIN((int)hypre_ParAMGDataNumLevels(amg), AMG_MAX_LEVELS) : 1;
    for (int i = 0; i < found->levels; i++) {
        const hypre_ParCSRMatrix *a = i ? hypre_ParAMGDataAArray(amg)[i] : the.a;
        found->level[i].rows = hypre_CSRMatrixNumRows(hypre_ParCSRMatrixDiag(a));
        found->level[i].nonzeros = (amg_global)hypre_CSRMatrixNumNonzeros(hypre_ParCSRMatrixDiag(a)) +
                                   hypre_CSRMatrixNumNonzeros(hypre_ParCSRMatrixOffd(a));
    }
}

static void close_library(void) {
    tear_down();
    if (the.ij_a) {
        HYPRE_IJMatrixDestroy(the.ij_a);
        HYPRE_IJVectorDestroy(the.ij_b);
        HYPRE_IJVectorDestroy(the.ij_x);
    }
    HYPRE_Finalize();
    memset(&the, 0, sizeof the);
}

_Static_assert(sizeof(HYPRE_Complex) == sizeof(double) && sizeof(HYPRE_Real) == sizeof(double),
               "hypre must be built for real numbers in double precision");

const peer_adapter amgscale_adapter = {.built_for = AMGSCALE_VERSION,
                                       .runs_on_cpu = true,
                                       GPU_ABILITIES,
                                       .local_bytes = sizeof(HYPRE_Int),
                                       .global_bytes = sizeof(HYPRE_BigInt),
                                       .library_code = (const void *)HYPRE_BoomerAMGCreate,
                                       .awareness = AWARENESS,
                                       .capture = &capture_attached,
                                       .open = open_library,
                                       .load = load,
                                       .set_up = set_up,
                                       .solve = solve,
                                       .describe = describe,
                                       .tear_down = tear_down,
                                       .close = close_library};
