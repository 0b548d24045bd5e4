/* PETSc's KSP with GAMG. */
#include "peer/adapter.h"

#include <ctype.h>
#include <string.h>

#define OPTION_REAL PETSCS_OPTION_REAL /* its headers have this name too */
#include <petscksp.h>
#undef OPTION_REAL

/* With HIP, Kokkos's types are what PETSc's own runs on Crusher used, and hipSPARSE's came with 3.19. */
#if PetscDefined(HAVE_CUDA)
static const char *const GPU_MATRIX = MATAIJCUSPARSE;
#define GPU_ABILITIES .runs_on_gpu = true, .runtime = GPU_CUDA
#elif PetscDefined(HAVE_HIP) && (PetscDefined(HAVE_KOKKOS_KERNELS) || PETSC_VERSION_GE(3, 19, 0))
static const char *const GPU_MATRIX = PetscDefined(HAVE_KOKKOS_KERNELS) ? MATAIJKOKKOS : MATAIJHIPSPARSE;
#define GPU_ABILITIES .runs_on_gpu = true, .runtime = GPU_HIP
#else
static const char *const GPU_MATRIX = NULL;
#define GPU_ABILITIES .runs_on_gpu = false
#endif

/* The fastest that we know for the 7-point stencil. docs/peers.md repeats them. */
static const char *const PRECONDITIONERS[] = {[PC_AMG] = "-pc_type gamg -mg_levels_ksp_max_it 1",
                                              [PC_JACOBI] = "-pc_type jacobi",
                                              [PC_NONE] = "-pc_type none"};

static struct {
    const peer_request *request;
    Mat a, shifted; /* the second is optional, and GAMG is then built from it */
    Vec b, x;
    KSP ksp;
    double tolerance;
    list *settings;
    bool options_checked, belongs_to_application;
    char error[512];
    bool error_is_shared; /* by all ranks */
} the;

/* Keeps the first message, in place of PETSc's trace. */
static PetscErrorCode keep_error(MPI_Comm raised_on, int line, const char *function, const char *file,
                                 PetscErrorCode code, PetscErrorType type, const char *message,
                                 void *context) {
    (void)line;
    (void)file;
    (void)context;
    if (type != PETSC_ERROR_INITIAL) return code;
    int relation = MPI_UNEQUAL;
    MPI_Comm_compare(raised_on, the.request->mpi, &relation);
    /* Every rank reads the same options. */
    the.error_is_shared =
        relation != MPI_UNEQUAL || !strncmp(function, "PetscOptions", strlen("PetscOptions"));
    snprintf(the.error, sizeof the.error, "%.*s (in %s)", (int)strcspn(message, "\n"), message, function);
    return code;
}

static void report(PetscErrorCode code, fault *f) {
    if (!code) return;
    const bool usage =
        the.request->options->solver_options[0] && the.error_is_shared && code != PETSC_ERR_MEM;
    fault_set(f, usage ? AMGSCALE_BAD_INPUT : AMGSCALE_MACHINE, "%sPETSc says: %s",
              usage ? "--solver-options: " : "", the.error);
    if (!the.error_is_shared) fault_abort("%s", f->text);
}

static PetscErrorCode create_solver(void) {
    const options *o = the.request->options;
    PetscCall(KSPCreate(the.request->mpi, &the.ksp));
    PetscCall(KSPSetTolerances(the.ksp, 0, the.tolerance, PETSC_DEFAULT, o->max_it));
    if (the.a) PetscCall(KSPSetOperators(the.ksp, the.a, the.shifted ? the.shifted : the.a));
    return KSPSetFromOptions(the.ksp);
}

static void tear_down(void) { (void)KSPDestroy(&the.ksp); }

/* Each tests the residual itself, not the preconditioned one. Our GMRES is flexible, and so is this one. */
static void name_method(const options *o, list *settings) {
    if (o->ksp == KSP_GMRES)
        text_append(settings, "-ksp_type fgmres -ksp_gmres_restart %d", o->restart);
    else if (o->ksp == KSP_GCR)
        text_append(settings, "-ksp_type gcr -ksp_gcr_restart %d", o->restart);
    else
        text_append(settings, "-ksp_type %s -ksp_norm_type unpreconditioned",
                    o->ksp == KSP_CG ? "cg" : "pipecg");
}

static PetscErrorCode start_library(list *settings) {
    const options *o = the.request->options;
    list machine = {0};
    /* A stray file or variable of options would change the run without a trace in its record. */
    text_append(&machine, "-skip_petscrc -no_signal_handler -options_left 0 -use_gpu_aware_mpi %d",
                the.request->gpu_aware);
    if (the.request->on_gpu)
        text_append(&machine, " -device_select_%s %d", amgscale_adapter.runtime == GPU_HIP ? "hip" : "cuda",
                    the.request->gpu);
    unsetenv("PETSC_OPTIONS");
    unsetenv("PETSC_OPTIONS_YAML");
    PETSC_COMM_WORLD = the.request->mpi;
    PetscErrorCode code = PetscOptionsInsertString(NULL, text_of(&machine));
    list_free(&machine);
    PetscCall(code);
    PetscCall(PetscInitializeNoArguments());
    PetscCall(PetscPushErrorHandler(keep_error, NULL));
    name_method(o, settings);
    text_append(settings, " %s%s%s", PRECONDITIONERS[o->pc], o->solver_options[0] ? " " : "",
                o->solver_options);
    PetscCall(PetscOptionsInsertString(NULL, text_of(settings)));
    /* PETSc looked for this option as it started. */
    PetscBool logs = PETSC_FALSE;
    PetscCall(PetscOptionsHasName(NULL, NULL, "-log_view", &logs));
    if (logs) PetscCall(PetscLogDefaultBegin());
    return create_solver(); /* so that most bad values show before any work */
}

/* PETSc would run on its defaults without a word. */
static bool check_form(const char *text, fault *f) {
    for (bool after_name = false; *(text += strspn(text, " \t"));) {
        size_t length = *text == '"' ? strcspn(text + 1, "\"") + 1 : strcspn(text, " \t");
        bool is_name = text[0] == '-' && isalpha((unsigned char)text[1]);
        if (!is_name && !after_name)
            return fault_set(f, AMGSCALE_BAD_INPUT, "--solver-options: PETSc takes '-name value', not '%.*s'",
                             (int)length, text);
        after_name = is_name;
        text += length + (text[length] == '"');
    }
    return true;
}

static void open_library(const peer_request *request, list *version, list *settings, fault *f) {
    the.request = request;
    the.settings = settings;
    text_append(version, "%d.%d.%d", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR);
    if (!check_form(request->options->solver_options, f)) return;
    the.belongs_to_application = PetscInitializeCalled;
    if (the.belongs_to_application) {
        fault_set(f, AMGSCALE_MACHINE,
                  "--solver petsc starts and ends PETSc, which this application is using");
        return;
    }
    report(start_library(settings), f);
    tear_down();
}

/* Unless the user has given an option whose name starts with `prefix`. */
static PetscErrorCode add_default(const char *prefix, const char *setting) {
    if (strcasestr(the.request->options->solver_options, prefix)) return 0;
    text_append(the.settings, " %s", setting);
    return PetscOptionsInsertString(NULL, setting);
}

/* GAMG would factor the last level, and meet a zero pivot. And it would estimate eigenvalues by CG, which
 * stops where rounding has made a coarse diagonal entry negative. */
static PetscErrorCode allow_for_null_space(void) {
    PetscCall(add_default("-mg_coarse_", "-mg_coarse_sub_pc_type svd"));
    return add_default("-pc_gamg_esteig_ksp_type", "-pc_gamg_esteig_ksp_type gmres");
}

/* An aggregate that covers a whole singular part gets a diagonal entry that is only rounding, of either sign,
 * and the smoother divides by it. So GAMG gets a copy of A in which rows that sum to zero sum to a trace
 * more.
 */
static PetscErrorCode shift_for_gamg(const peer_system *s) {
    const double rounding = 1e-15, trace = 1e-14; /* of the sum of a row's magnitudes */
    const PetscInt *start = s->start;
    Vec shift = NULL;
    PetscScalar *values = NULL;
    PetscCall(VecDuplicate(the.b, &shift));
    PetscCall(VecGetArrayWrite(shift, &values));
    for (PetscInt i = 0; i < s->rows; i++) {
        double sum = 0, size = 0;
        for (PetscInt e = start[i]; e < start[i + 1]; e++) {
            sum += s->value[e];
            size += fabs(s->value[e]);
        }
        values[i] = fabs(sum) <= rounding * size ? trace * size : 0;
    }
    PetscCall(VecRestoreArrayWrite(shift, &values));
    PetscCall(MatDuplicate(the.a, MAT_COPY_VALUES, &the.shifted));
    PetscCall(MatDiagonalSet(the.shifted, shift, ADD_VALUES));
    PetscCall(MatPropagateSymmetryOptions(the.a, the.shifted));
    return VecDestroy(&shift);
}

/* Takes from `v` its parts along the first `count` of `basis`, and gives the share of its norm that is left.
 */
static PetscErrorCode orthonormalise(Vec v, const Vec *basis, PetscInt count, PetscReal *left) {
    PetscReal before = 0;
    PetscCall(VecNormalize(v, &before));
    for (PetscInt i = 0; i < count; i++) {
        PetscScalar along = 0;
        PetscCall(VecDot(v, basis[i], &along));
        PetscCall(VecAXPY(v, -along, basis[i]));
    }
    return VecNormalize(v, left);
}

/* PETSc takes only an orthonormal basis. */
static PetscErrorCode give_near_null_space(const peer_system *s) {
    Vec *basis = NULL;
    PetscInt count = 0;
    PetscCall(VecDuplicateVecs(the.b, s->mode_count, &basis));
    for (int mode = 0; mode < s->mode_count; mode++) {
        PetscScalar *values = NULL;
        PetscReal left = 0;
        PetscCall(VecGetArrayWrite(basis[count], &values));
        for (size_t i = 0; i < (size_t)s->rows; i++) values[i] = s->modes[i * s->mode_count + mode];
        PetscCall(VecRestoreArrayWrite(basis[count], &values));
        PetscCall(orthonormalise(basis[count], basis, count, &left));
        count += left > 1e-8;
    }
    MatNullSpace space = NULL;
    PetscCall(MatNullSpaceCreate(the.request->mpi, PETSC_FALSE, count, basis, &space));
    PetscCall(MatSetNearNullSpace(the.shifted ? the.shifted : the.a, space));
    PetscCall(MatNullSpaceDestroy(&space));
    return VecDestroyVecs(s->mode_count, &basis);
}

/* A -mat_type of the user's that is for the GPU stays. The vectors follow the matrix. */
static PetscErrorCode move_to_gpu(void) {
    MatType type = NULL;
    PetscCall(MatGetType(the.a, &type));
    if (strstr(type, MATAIJKOKKOS) || strstr(type, MATAIJCUSPARSE) || strstr(type, MATAIJHIPSPARSE)) return 0;
    if (amgscale_adapter.runtime == GPU_HIP) text_append(the.settings, " -mat_type %s", GPU_MATRIX);
    return MatConvert(the.a, GPU_MATRIX, MAT_INPLACE_MATRIX, &the.a);
}

static PetscErrorCode load_system(const peer_system *s) {
    the.tolerance = s->tolerance;
    const bool has_null_space = s->singular && the.request->options->pc == PC_AMG;
    if (has_null_space) PetscCall(allow_for_null_space());
    PetscCall(MatCreate(the.request->mpi, &the.a));
    PetscCall(MatSetSizes(the.a, s->rows, s->rows, (PetscInt)s->total, (PetscInt)s->total));
    if (s->block > 1) PetscCall(MatSetBlockSize(the.a, s->block));
    PetscCall(MatSetType(the.a, MATAIJ));
    PetscCall(MatSetFromOptions(the.a));
    PetscCall(MatSeqAIJSetPreallocationCSR(the.a, s->start, s->column, s->value));
    PetscCall(MatMPIAIJSetPreallocationCSR(the.a, s->start, s->column, s->value));
    if (the.request->on_gpu) PetscCall(move_to_gpu());
    PetscCall(MatSetOption(the.a, MAT_SPD, PETSC_TRUE));
    PetscCall(MatSetOption(the.a, MAT_SPD_ETERNAL, PETSC_TRUE));
    PetscCall(MatCreateVecs(the.a, &the.x, &the.b));
    if (has_null_space) PetscCall(shift_for_gamg(s));
    if (s->mode_count) PetscCall(give_near_null_space(s));
    PetscScalar *b = NULL;
    PetscCall(VecGetArrayWrite(the.b, &b));
    PetscCall(PetscArraycpy(b, s->b, s->rows));
    PetscCall(VecRestoreArrayWrite(the.b, &b));
    return MatMult(the.a, the.b, the.x); /* PETSc moves them to a GPU at their first use */
}

static void load(const peer_system *s, fault *f) { report(load_system(s), f); }

static PetscErrorCode set_up_solver(void) {
    PetscCall(create_solver());
    PetscCall(KSPSetResidualHistory(the.ksp, NULL, the.request->options->max_it + 1, PETSC_TRUE));
    PetscCall(KSPSetUp(the.ksp));
    return KSPSetUpOnBlocks(the.ksp);
}

static void set_up(fault *f) { report(set_up_solver(), f); }

/* The vector lies in the memory in which the harness runs. */
static PetscErrorCode take_rhs(const double *b) {
    PetscScalar *values = NULL;
    PetscInt rows = 0;
    PetscCall(VecGetLocalSize(the.b, &rows));
    PetscCall(VecGetArrayWriteAndMemType(the.b, &values, NULL));
    the.request->copy(the.request->context, values, b, (size_t)rows * sizeof *b, true);
    return VecRestoreArrayWriteAndMemType(the.b, &values);
}

static PetscErrorCode solve_system(const double *b, int most_iterations, double *x, PetscInt *iterations) {
    if (b) PetscCall(take_rhs(b));
    PetscCall(KSPSetInitialGuessNonzero(the.ksp, PETSC_FALSE));
    PetscCall(KSPSetTolerances(the.ksp, 0, the.tolerance, PETSC_DEFAULT, most_iterations));
    PetscCall(KSPSolve(the.ksp, the.b, the.x));
    PetscCall(KSPGetIterationNumber(the.ksp, iterations));
    const PetscScalar *solution = NULL;
    PetscMemType where = PETSC_MEMTYPE_HOST;
    PetscInt rows = 0;
    PetscCall(VecGetLocalSize(the.x, &rows));
    PetscCall(VecGetArrayReadAndMemType(the.x, &solution, &where));
    the.request->copy(the.request->context, x, solution, (size_t)rows * sizeof *x, PetscMemTypeDevice(where));
    return VecRestoreArrayReadAndMemType(the.x, &solution);
}

static bool was_given(const char *name) {
    const char *text = the.request->options->solver_options;
    const size_t length = strlen(name);
    for (const char *at = text; (at = strcasestr(at, name)); at++)
        if (at > text && at[-1] == '-' && strchr(" \t", at[length])) return true;
    return false;
}

/* Options are read as they are needed, so a misspelt one shows only after the first solve. Some are read
 * only by the ranks that hold the last level, and some only at the end. */
static void check_options_used(fault *f) {
    PetscInt count = 0;
    char **names = NULL, **values = NULL;
    the.options_checked = true;
    int rank = 0;
    MPI_Comm_rank(the.request->mpi, &rank);
    if (!rank && !PetscOptionsLeftGet(NULL, &count, &names, &values)) {
        for (PetscInt i = 0; i < count; i++)
            if (was_given(names[i]) && strncmp(names[i], "log_", strlen("log_")) != 0)
                fault_set(f, AMGSCALE_BAD_INPUT, "--solver-options: PETSc made no use of -%s", names[i]);
        (void)PetscOptionsLeftRestore(NULL, &count, &names, &values);
    }
    MPI_Bcast(f, sizeof *f, MPI_BYTE, 0, the.request->mpi);
}

static int solve(const double *b, int most_iterations, double *x, fault *f) {
    PetscInt iterations = 0;
    report(solve_system(b, most_iterations, x, &iterations), f);
    if (!f->status && !the.options_checked) check_options_used(f);
    return (int)iterations;
}

static PetscErrorCode describe_levels(peer_findings *found) {
    PC pc = NULL;
    PetscBool is_multigrid = PETSC_FALSE;
    PetscInt levels = 1;
    PetscCall(KSPGetPC(the.ksp, &pc));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &is_multigrid));
    if (is_multigrid) PetscCall(PCMGGetLevels(pc, &levels));
    for (; found->levels < AMG_MIN(levels, AMG_MAX_LEVELS); found->levels++) {
        KSP smoother = the.ksp;
        Mat a = NULL;
        MatInfo info;
        PetscInt rows = 0;
        if (is_multigrid) PetscCall(PCMGGetSmoother(pc, levels - 1 - found->levels, &smoother));
        PetscCall(KSPGetOperators(smoother, &a, NULL));
        PetscCall(MatGetLocalSize(a, &rows, NULL));
        PetscCall(MatGetInfo(a, MAT_LOCAL, &info));
        found->level[found->levels].rows = rows;
        found->level[found->levels].nonzeros = (amg_global)info.nz_used;
    }
    return 0;
}

static void describe(peer_findings *found) {
    const PetscReal *norms = NULL;
    PetscInt count = 0;
    if (describe_levels(found) || KSPGetResidualHistory(the.ksp, &norms, &count))
        fault_abort("PETSc says: %s", the.error);
    for (PetscInt i = 0; i < count; i++) LIST_ADD(&found->history, double) = norms[i];
}

static void close_library(void) {
    if (PetscInitializeCalled && !the.belongs_to_application) {
        tear_down();
        (void)MatDestroy(&the.a);
        (void)MatDestroy(&the.shifted);
        (void)VecDestroy(&the.b);
        (void)VecDestroy(&the.x);
        (void)PetscFinalize();
    }
    memset(&the, 0, sizeof the);
}

_Static_assert(sizeof(PetscScalar) == sizeof(double) && sizeof(PetscReal) == sizeof(double),
               "PETSc must be built for real numbers in double precision");

const peer_adapter amgscale_adapter = {.built_for = AMGSCALE_VERSION,
                                       .runs_on_cpu = true,
                                       GPU_ABILITIES,
                                       .loads_from_host = true,
                                       .local_bytes = sizeof(PetscInt),
                                       .global_bytes = sizeof(PetscInt),
                                       .library_code = (const void *)KSPCreate,
                                       .capture = &capture_attached,
                                       .open = open_library,
                                       .load = load,
                                       .set_up = set_up,
                                       .solve = solve,
                                       .describe = describe,
                                       .tear_down = tear_down,
                                       .close = close_library};
