/* AmgX's PCG with classical AMG, on one GPU. */
#include "peer/adapter.h"

/* CI lints this file where AmgX is not installed. */
#if __has_include(<amgx_c.h>)
#include <amgx_c.h>
#include <string.h>

/* docs/peers.md repeats these. Jacobi's smoother with l1 norms converges for any positive definite matrix. */
static const char KRYLOV[] =
    "solver(main)=PCG, main:monitor_residual=1, main:store_res_history=1, main:norm=L2, "
    "main:convergence=ABSOLUTE";
static const char *const PRECONDITIONERS[] = {
    [PC_AMG] =
        "main:preconditioner(amg)=AMG, amg:algorithm=CLASSICAL, amg:selector=PMIS, amg:interpolator=D2, "
        "amg:interp_max_elements=4, amg:cycle=V, amg:max_iters=1, amg:presweeps=1, amg:postsweeps=1, "
        "amg:smoother(jacobi)=JACOBI_L1, jacobi:relaxation_factor=1",
    [PC_JACOBI] = "main:preconditioner(jacobi)=BLOCK_JACOBI, jacobi:max_iters=1, jacobi:relaxation_factor=1",
    [PC_NONE] = "main:preconditioner(none)=NOSOLVER"};

static struct {
    const peer_request *request;
    AMGX_config_handle config;
    AMGX_resources_handle resources;
    AMGX_matrix_handle a;
    AMGX_vector_handle b, x;
    AMGX_solver_handle solver;
    int rows, iterations;
    char said[400]; /* the first complaint of the present call */
} the;

/* AmgX would print to standard output, which may be promised to JSON. */
static void listen(const char *message, int length) {
    const bool complains = strcasestr(message, "error") || strcasestr(message, "exception");
    if (the.said[0] || !complains) return;
    message += strspn(message, "\n ");
    snprintf(the.said, sizeof the.said, "%.*s", AMG_MIN(length, (int)strcspn(message, "\n")), message);
}

static bool check(AMGX_RC code, fault *f) {
    if (code && !the.said[0]) AMGX_get_error_string(code, the.said, sizeof the.said);
    const bool usage = code == AMGX_RC_BAD_CONFIGURATION;
    if (code)
        fault_set(f, usage ? AMGSCALE_BAD_INPUT : AMGSCALE_MACHINE, "%sAmgX says: %s",
                  usage ? "--solver-options: " : "", the.said);
    the.said[0] = '\0';
    return !code;
}

/* Later values replace earlier ones. */
static bool configure(const char *text, fault *f) {
    list versioned = {0};
    text_append(&versioned, "config_version=2, %s", text);
    AMGX_RC code = the.config ? AMGX_config_add_parameters(&the.config, text_of(&versioned))
                              : AMGX_config_create(&the.config, text_of(&versioned));
    list_free(&versioned);
    return check(code, f);
}

static void open_library(const peer_request *request, list *version, list *settings, fault *f) {
    const options *o = request->options;
    char *number = NULL, *date = NULL, *time = NULL;
    the.request = request;
    AMGX_register_print_callback(listen);
    AMGX_get_build_info_strings(&number, &date, &time);
    text_append(version, "%s", number);
    /* Beyond its pool, each allocation of set-up goes to the driver. This has room for A and a hierarchy. */
    size_t pool = AMG_MIN((size_t)request->most_entries * 160 + ((size_t)256 << 20), request->free_bytes / 2);
    if (o->pool == SWITCH_ON) text_append(settings, "device_mem_pool_size=%zu, ", pool);
    text_append(settings, "%s, %s", KRYLOV, PRECONDITIONERS[o->pc]);
    if (!check(AMGX_initialize(), f) || !configure(text_of(settings), f)) return;
    if (o->solver_options[0] && configure(o->solver_options, f))
        text_append(settings, ", %s", o->solver_options);
}

static void load(const peer_system *s, fault *f) {
    const options *o = the.request->options;
    the.rows = s->rows;
    (void)(configure(phrase_of("main:tolerance=%.17g", s->tolerance).text, f) &&
           configure(phrase_of("main:max_iters=%d", o->max_it).text, f) &&
           check(AMGX_resources_create(&the.resources, the.config, NULL, 1, &the.request->gpu), f) &&
           check(AMGX_matrix_create(&the.a, the.resources, AMGX_mode_dDDI), f) &&
           check(AMGX_vector_create(&the.b, the.resources, AMGX_mode_dDDI), f) &&
           check(AMGX_vector_create(&the.x, the.resources, AMGX_mode_dDDI), f) &&
           check(
               AMGX_matrix_upload_all(the.a, s->rows, s->entries, 1, 1, s->start, s->column, s->value, NULL),
               f) &&
           check(AMGX_vector_upload(the.b, s->rows, 1, s->b), f) &&
           check(AMGX_vector_set_zero(the.x, s->rows, 1), f));
}

static void set_up(fault *f) {
    if (check(AMGX_solver_create(&the.solver, the.resources, AMGX_mode_dDDI, the.config), f))
        check(AMGX_solver_setup(the.solver, the.a), f);
}

/* The limit on iterations is fixed at set-up, so a solve that goes on gets the whole of it again. AmgX takes
 * our word that x is zero, and does not clear it. */
static int solve(const double *b, int most_iterations, double *x, fault *f) {
    (void)most_iterations;
    (void)((!b || check(AMGX_vector_upload(the.b, the.rows, 1, b), f)) &&
           check(AMGX_vector_set_zero(the.x, the.rows, 1), f) &&
           check(AMGX_solver_solve_with_0_initial_guess(the.solver, the.b, the.x), f) &&
           check(AMGX_solver_get_iterations_number(the.solver, &the.iterations), f) &&
           check(AMGX_vector_download(the.x, x), f));
    return the.iterations;
}

/* Its interface does not give the levels. */
static void describe(peer_findings *found) {
    double norm = 0;
    for (int i = 0; i <= the.iterations && !AMGX_solver_get_iteration_residual(the.solver, i, 0, &norm); i++)
        LIST_ADD(&found->history, double) = norm;
}

static void tear_down(void) {
    if (the.solver) AMGX_solver_destroy(the.solver);
    the.solver = NULL;
}

static void close_library(void) {
    tear_down();
    if (the.x) AMGX_vector_destroy(the.x);
    if (the.b) AMGX_vector_destroy(the.b);
    if (the.a) AMGX_matrix_destroy(the.a);
    if (the.resources) AMGX_resources_destroy(the.resources);
    if (the.config) AMGX_config_destroy(the.config);
    AMGX_finalize();
    memset(&the, 0, sizeof the);
}

const peer_adapter amgscale_adapter = {.built_for = AMGSCALE_VERSION,
                                       .runs_on_gpu = true,
                                       .one_rank_only = true,
                                       .local_bytes = sizeof(int),
                                       .global_bytes = sizeof(int),
                                       .library_code = (const void *)AMGX_solver_create,
                                       .open = open_library,
                                       .load = load,
                                       .set_up = set_up,
                                       .solve = solve,
                                       .describe = describe,
                                       .tear_down = tear_down,
                                       .close = close_library};
#endif
