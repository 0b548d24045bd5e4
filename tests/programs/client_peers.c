/* Measures one matrix with several solvers in turn, on all ranks but the first of several.
 *
 *   client_peers SOLVER... */
#include "client.h"

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Comm others;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split(MPI_COMM_WORLD, rank || ranks == 1 ? 0 : MPI_UNDEFINED, 0, &others);
    if (others == MPI_COMM_NULL) return MPI_Finalize();

    part *p = make_part(others, 0);
    amgscale_solver *s = make_solver(others, (char *[]){"backend", "cpu", "solves", "1", NULL});
    WORKS(amgscale_set_matrix, s, ROWS_OF(p), "host");
    for (int i = 1; i < argc; i++) {
        WORKS(amgscale_set_option, s, "solver", argv[i]);
        WORKS(amgscale_set_option, s, "solver-options", "nonsense");
        REFUSED("--solver-options", amgscale_measure, s);
        REQUIRE(number(s, "unknowns") == TOTAL);
        WORKS(amgscale_set_option, s, "solver-options", "");
        WORKS(amgscale_measure, s);
        REQUIRE(text_is(s, "solver", argv[i]) && number(s, "rhs_norm") == SIDE &&
                number(s, "residual") <= 1e-11);
        REQUIRE(!isnan(number(s, "counters/solve/flops")) == !strcmp(argv[i], "amgscale"));
    }
    amgscale_destroy(s);
    free(p);
    MPI_Comm_free(&others);
    return MPI_Finalize();
}
