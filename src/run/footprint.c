#include "run/footprint.h"

#include "matrix/reorder.h"
#include "solver/methods.h"

/* How a hierarchy grows cannot be known without building it, so it is looked up. The figures are for each
 * row of A, from set-ups in mixed precision. */
typedef struct {
    double contrast;
    double work; /* bytes at the peak of set-up, beyond level 0's matrices and vectors */
    double kept; /* entries of P, R and the coarse matrices, and elements of coarse vectors */
} growth;

/* Aggregation by element, in order of contrast. Anisotropy changes which links are strong in jumps. */
// clang-format off
static const growth RANDOM[][5] = {
    [ELEMENT_Q2] = {{1, 380, 8.3}, {100, 400, 8.6}},
    [ELEMENT_Q1] = {{1, 262, 7.1}, {1.5, 425, 8}, {100, 360, 9}},
    [ELEMENT_FD7] = {{1, 294, 9.5}, {10, 280, 9.2}}};
static const growth ANISOTROPIC[][8] = {
    [ELEMENT_Q2] = {{0.1, 533, 11}, {0.7, 490, 11}, {0.9, 380, 8.3}, {1.4, 380, 8.3}, {2, 800, 21}},
    [ELEMENT_Q1] = {{0.1, 335, 7}, {0.7, 335, 7}, {1, 262, 7.1}, {2, 335, 7}, {3, 463, 11}},
    [ELEMENT_FD7] = {{1, 280, 8.7}}};

/* Classical coarsening, which a random coefficient chooses from the contrast in ROUGH on. */
static const growth CLASSICAL[] = {
    [ELEMENT_Q2] = {1, 941, 25}, [ELEMENT_Q1] = {1, 639, 19}, [ELEMENT_FD7] = {1, 461, 18.2}};
static const growth ROUGH[] = {
    [ELEMENT_Q2] = {180, 544, 12.9}, [ELEMENT_Q1] = {5e3, 657, 20}, [ELEMENT_FD7] = {1.5e4, 430, 17.6}};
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

/* The contrast of the random coefficient whose hierarchy is most alike. A checkerboard has few jumps. */
static double random_equivalent(const options *o) {
    const double contrast = fmax(o->contrast, 1 / o->contrast);
    if (o->coefficient == COEFFICIENT_CHECKERBOARD) return fmin(contrast, 1.5);
    return o->coefficient == COEFFICIENT_RANDOM ? contrast : 1;
}

static growth growth_of(const options *o, growth *lesser) {
    const double jump = random_equivalent(o);
    growth aggregated = o->coefficient == COEFFICIENT_ANISOTROPIC
                            ? interpolate(ANISOTROPIC[o->element], o->contrast, lesser)
                            : interpolate(RANDOM[o->element], jump, lesser);
    if (o->coarsening == COARSENING_AGGREGATION) return aggregated;
    if (jump >= ROUGH[o->element].contrast) return ROUGH[o->element];
    return o->coarsening == COARSENING_CLASSICAL ? CLASSICAL[o->element] : aggregated;
}

/* Whether CG's own matrix is likely to be in fp32. */
static bool is_narrow(const options *o, double all_entries) {
    const bool stretched = o->coefficient == COEFFICIENT_ANISOTROPIC && o->element != ELEMENT_FD7;
    return o->pc == PC_AMG && o->ksp == KSP_CG && o->precision == PRECISION_MIXED && o->spmv == SPMV_NATIVE &&
           all_entries >= NARROW_ENTRIES && !stretched && o->block_size <= 1;
}

static bool is_reordered(const options *o, rank_size size) {
    if (o->pc == PC_ASM || o->reorder == REORDER_OFF) return false;
    return o->reorder == REORDER_ON || (o->order == ORDER_RANDOM && size.rows >= REORDERED_ROWS);
}

static int krylov_vectors(const options *o) {
    if (o->ksp == KSP_GMRES || o->ksp == KSP_GCR) return 3 + 2 * AMG_MIN(o->restart, o->max_it);
    return 4 + (o->ksp == KSP_PIPECG ? PIPECG_VECTORS : 0);
}

/* Follows solver_create(). The peak is either inside the AMG set-up or at the end. */
static double array_bytes(const options *o, int ranks, rank_size size, growth g, double offset_bytes) {
    const double rows = size.rows, entries = size.entries, real = o->precision == PRECISION_MIXED ? 4 : 8;
    const double value = real == 4 && o->spmv == SPMV_NATIVE ? 2 : real;
    const bool sliced = o->spmv == SPMV_NATIVE;
    double system = 12 * entries + 20 * rows;
    /* Of another library, only its copy of A and its Krylov vectors are certain. */
    if (o->solver != SOLVER_AMGSCALE) return 2 * system + 48 * rows;
    double indices = sliced ? offset_bytes * entries : 0;
    const bool narrow = is_narrow(o, entries * ranks);
    double krylov = (narrow   ? 4 * (entries + rows)
                     : sliced ? 8 * entries
                              : 0) +
                    8 * rows * (krylov_vectors(o) + !sliced);
    if (is_reordered(o, size)) {
        system += 12 * entries + 20 * rows;
        krylov += 16 * rows;
    }
    /* Schwarz's set-up holds a copy of A beside its lower triangle. On several ranks it first holds two
     * copies, one of them with spare room. The rows of the overlap are left out. */
    const double copies = (ranks > 1 ? 20 : 12) * entries;
    const double analysis = o->backend == BACKEND_CUDA ? 11 * entries + 148 * rows : 0; /* of cuSPARSE 12.6 */
    if (o->pc == PC_ASM)
        return system + indices + 6 * entries + 50 * rows + fmax(copies, 16 * rows + krylov + analysis);
    if (o->pc != PC_AMG) return system + indices + krylov + (o->pc == PC_JACOBI ? 16 : 8) * rows;

    double smoother = value * entries + 6 * real * rows;
    double hierarchy = (4 + real) * g.kept * rows;
    return system + indices + smoother + fmax(g.work * rows, hierarchy + krylov);
}

static void set_peaks(footprint *f, const options *o, double reading) {
    const double process = 100e6, gpu_process = 225e6; /* MPI, HDF5 and the driver */
    const double pool_gaps = 1.2;
    const bool on_host = backend_runs_on_host(o->backend);
    f->device = on_host ? 0 : f->arrays;
    f->host = on_host || o->backend == BACKEND_EMULATED ? process + fmax(reading, pool_gaps * f->arrays)
                                                        : gpu_process + reading;
}

/* Of a user's hierarchy nothing is known. It is taken to be like that of a smooth coefficient in space. */
static footprint footprint_of_file(const options *o, int ranks, rank_size size) {
    const double reading =
        (o->partition == PARTITION_GRAPH && ranks > 1 ? 48 : 28) * (double)size.entries + 20.0 * size.rows;
    footprint f = {array_bytes(o, ranks, size, RANDOM[ELEMENT_FD7][0], 2.2),
                   12.0 * size.entries + 20.0 * size.rows};
    set_peaks(&f, o, reading);
    return f;
}

footprint footprint_of(const options *o, int ranks, rank_size size) {
    if (o->matrix[0]) return footprint_of_file(o, ranks, size);
    const double accuracy = 1.15;
    static const double inner_length[] = {[ELEMENT_Q2] = 64, [ELEMENT_Q1] = 27, [ELEMENT_FD7] = 7};
    growth lesser, g = growth_of(o, &lesser);
    /* A thin mesh has shorter rows and a smaller hierarchy, of which nothing is certain. */
    double fullness = size.rows ? (double)size.entries / size.rows / inner_length[o->element] : 0;
    if (fullness < 0.85) {
        g.work *= fullness;
        g.kept *= fullness;
        lesser = (growth){0};
    }
    /* Slices need offsets where the rows' pattern changes, as at the ends of grid lines. */
    double offset_bytes = o->element == ELEMENT_Q2 ? 0.47 : 0.15;
    /* In random order they need both halves, or pages, and rows of many lengths need padding too. */
    const bool on_host = backend_runs_on_host(o->backend), has_pages = !on_host && is_reordered(o, size);
    if (o->order == ORDER_RANDOM)
        offset_bytes =
            (size.rows > UINT16_MAX && !has_pages ? 3.7 : 2.2) * (o->element == ELEMENT_Q2 ? 1.2 : 1);
    footprint f = {array_bytes(o, ranks, size, g, offset_bytes),
                   array_bytes(o, ranks, size, lesser, 0) / accuracy};
    if (!on_host && size.rows < 1000 * fullness * inner_length[o->element])
        f.least_arrays /= 2; /* too few long rows for slices, so there is no second copy of A */
    set_peaks(&f, o, 0);
    return f;
}
