#include "cli/footprint.h"

/* How a hierarchy grows cannot be known without building it, so it is looked up. The figures are for each
 * row of A, from set-ups of 250,047 unknowns in mixed precision. */
typedef struct {
    double contrast;
    double work; /* bytes at the peak of set-up, beyond level 0's matrices and vectors */
    double kept; /* entries of P, R and the coarse matrices, and elements of coarse vectors */
} growth;

/* By element, in order of contrast. Anisotropy changes which links are strong in jumps. */
// clang-format off
static const growth UNIFORM[] = {
    [ELEMENT_Q2] = {1, 365, 9.2}, [ELEMENT_Q1] = {1, 259, 8.6}, [ELEMENT_FD7] = {1, 249, 10.8}};
static const growth RANDOM[][8] = {
    [ELEMENT_Q2] = {{1, 365, 9.2}, {10, 402, 10.2}, {100, 459, 12.4}, {1e4, 476, 13.9}, {1e8, 482, 15.2}},
    [ELEMENT_Q1] = {{1, 259, 8.6}, {1.5, 298, 10}, {10, 368, 12.5}, {100, 399, 13.6}, {1e8, 405, 15.1}},
    [ELEMENT_FD7] = {{1, 249, 10.8}, {10, 249, 10.8}, {1e4, 260, 12.2}, {1e8, 266, 13.4}}};
static const growth ANISOTROPIC[][14] = {
    [ELEMENT_Q2] = {{0.3, 560, 15}, {0.5, 675, 19.2}, {0.8, 360, 9.1}, {1.4, 360, 9.1}, {1.6, 408, 10.3},
                    {1.8, 1051, 34.8}, {2, 1856, 74.9}, {3, 1460, 56.7}, {4, 993, 35.5}, {5, 768, 25.1},
                    {7, 681, 20.9}, {100, 681, 24.5}},
    [ELEMENT_Q1] = {{0.1, 329, 10.4}, {0.3, 356, 11.6}, {0.5, 263, 8.5}, {0.7, 329, 10.9}, {0.9, 257, 8.5},
                    {2.5, 245, 7.6}, {3, 365, 12.4}, {6, 320, 10.8}},
    [ELEMENT_FD7] = {{0.3, 244, 10.2}, {0.4, 271, 12.6}, {0.5, 248, 10.7}, {2.22, 248, 10.7}, {2.23, 528, 28.6},
                     {3, 438, 24.8}, {4.44, 438, 24.6}, {4.45, 219, 10.9}}};
// clang-format on

/* `lesser` gets the smaller of the two entries between which the result lies. */
static growth interpolate(const growth *table, double contrast, growth *lesser) {
    while (table[1].contrast && table[1].contrast <= contrast) table++;
    const growth *next = table[1].contrast && contrast > table->contrast ? table + 1 : table;
    double t = next == table ? 0 : log(contrast / table->contrast) / log(next->contrast / table->contrast);
    *lesser = next->work < table->work ? *next : *table;
    return (growth){contrast, table->work + t * (next->work - table->work),
                    table->kept + t * (next->kept - table->kept)};
}

static growth growth_of(const options *o, growth *lesser) {
    if (o->coefficient == COEFFICIENT_ANISOTROPIC)
        return interpolate(ANISOTROPIC[o->element], o->contrast, lesser);
    if (o->coefficient == COEFFICIENT_RANDOM)
        return interpolate(RANDOM[o->element], fmax(o->contrast, 1 / o->contrast), lesser);
    return *lesser = UNIFORM[o->element];
}

/* Follows solver_create(). The peak is either inside the AMG set-up or at the end. */
static double array_bytes(const options *o, int ranks, rank_size size, growth g, double offset_bytes) {
    const double rows = size.rows, entries = size.entries, real = o->precision == PRECISION_MIXED ? 4 : 8;
    const double value = real == 4 && o->spmv == SPMV_NATIVE ? 2 : real;
    const bool sliced = o->backend != BACKEND_CPU && o->spmv == SPMV_NATIVE;
    const double maps = ranks > 1 ? 4 * rows : 0; /* of interior and border rows */
    double system = 12 * entries + 20 * rows;
    /* Of another library, only its copy of A and its Krylov vectors are certain. */
    if (o->solver != SOLVER_AMGSCALE) return 2 * system + 48 * rows;
    double indices = (sliced ? offset_bytes * entries : 0) + maps;
    double krylov = (sliced ? 8 * entries : 0) + (o->spmv == SPMV_CUSPARSE ? 40 : 32) * rows + maps;
    if (o->pc != PC_AMG) return system + indices + krylov + (o->pc == PC_JACOBI ? 16 : 8) * rows;

    double smoother = value * entries + 6 * real * rows;
    double hierarchy = (4 + real) * g.kept * rows + 2 * maps;
    return system + indices + smoother + fmax(g.work * rows, hierarchy + krylov);
}

footprint footprint_of(const options *o, int ranks, rank_size size) {
    const double process = 100e6, cuda_process = 225e6; /* MPI, HDF5 and the driver */
    const double accuracy = 1.15, pool_gaps = 1.15;
    static const double inner_length[] = {[ELEMENT_Q2] = 64, [ELEMENT_Q1] = 27, [ELEMENT_FD7] = 7};
    growth lesser, g = growth_of(o, &lesser);
    /* A thin mesh has shorter rows and a smaller hierarchy, of which nothing is certain. */
    double fullness = size.rows ? (double)size.entries / size.rows / inner_length[o->element] : 0;
    if (fullness < 0.85) g.work *= fullness, g.kept *= fullness, lesser = (growth){0};
    /* Slices need offsets where the rows' pattern changes, as at the ends of grid lines. */
    double offset_bytes = 0.15 + 2 * fmin(1, 40 / cbrt(size.rows + 1.0));
    footprint f = {array_bytes(o, ranks, size, g, offset_bytes),
                   array_bytes(o, ranks, size, lesser, 0) / accuracy};
    if (o->backend != BACKEND_CPU && size.rows < 1000 * fullness * inner_length[o->element])
        f.least_arrays /= 2; /* too few long rows for slices, so there is no second copy of A */
    f.device = o->backend == BACKEND_CPU ? 0 : f.arrays;
    f.host = o->backend == BACKEND_CPU        ? process + f.arrays
             : o->backend == BACKEND_EMULATED ? process + pool_gaps * f.arrays
                                              : cuda_process;
    return f;
}
