#include "base/options.h"

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define MESH .of_problem = OF_MESH
#define AT(field) offsetof(options, field)

// clang-format off
const option option_table[] = {
    {"element", OPTION_CHOICE, AT(element), "q2", "quadratic or linear elements, or the 7-point stencil",
     CHOICES("q2", "q1", "fd7"), .heading = "Problem", MESH},
    {"cells", OPTION_TRIPLE, AT(cells), "1,1,1", "cells of the base mesh", .least = 1, .most = 1e9, MESH},
    {"refine", OPTION_INTEGER, AT(refine), "4", "times the base mesh is halved in each direction", .most = 30, MESH},
    {"weak", OPTION_FLAG, AT(weak), "false", "multiply the base mesh by the process grid", MESH},
    {"grid", OPTION_TRIPLE, AT(grid), "auto", "the process grid; auto is the most cubic one",
     .least = 1, .most = 1e9, MESH},
    {"rhs", OPTION_CHOICE_OR_PATH, AT(rhs), "sines", "a known solution, b = 1 (the default with --matrix), or a file",
     CHOICES("sines", "ones")},
    {"coefficient", OPTION_CHOICE, AT(coefficient), "constant", "k in -div(k grad u) = f",
     CHOICES("constant", "checkerboard", "random", "anisotropic"), MESH},
    {"contrast", OPTION_REAL, AT(contrast), "1e4", "the coefficient's other value, beside 1",
     .least = 1e-30, .most = 1e30, MESH},
    {"order", OPTION_CHOICE, AT(order), "natural", "the order of each rank's rows", CHOICES("natural", "random"), MESH},
    {"matrix", OPTION_PATH, AT(matrix), "", "solve this Matrix Market or PETSc binary file instead",
     .of_problem = OF_MATRIX},
    {"partition", OPTION_CHOICE, AT(partition), "rows", "divide it into blocks in the file's order, or with PT-Scotch",
     CHOICES("rows", "graph"), .of_problem = OF_MATRIX},

    {"solver", OPTION_CHOICE, AT(solver), "amgscale", "ours, or an installed library to measure beside it",
     CHOICES("amgscale", "hypre", "petsc", "amgx"), .heading = "Solver"},
    {"solver-options", OPTION_TEXT, AT(solver_options), "", "settings for that library, added to its defaults here"},
    {"ksp", OPTION_CHOICE, AT(ksp), "cg", "the Krylov method", CHOICES("cg", "pipecg", "gmres", "gcr")},
    {"restart", OPTION_INTEGER, AT(restart), "30", "iterations after which gmres and gcr start afresh",
     .least = 1, .most = 1000},
    {"pc", OPTION_CHOICE, AT(pc), "amg", "the preconditioner", CHOICES("amg", "jacobi", "none", "asm")},
    {"blocks", OPTION_INTEGER, AT(blocks), "1", "blocks of each rank, for asm", .least = 1, .most = 1e9},
    {"overlap", OPTION_INTEGER, AT(overlap), "1", "layers of neighbours that asm adds to a block", .most = 1},
    {"block-launch", OPTION_CHOICE, AT(block_launch), "fused",
     "on CUDA, asm's blocks as one solve, on one stream, or on a stream each", CHOICES("fused", "serial", "streams")},
    {"rtol", OPTION_REAL, AT(rtol), "1e-8", "stop at |b - Ax| <= rtol |b|", .least = 1e-30, .most = 1},
    {"max-it", OPTION_INTEGER, AT(max_it), "1000", "the most iterations of a solve", .least = 1, .most = 1e7},
    {"solves", OPTION_INTEGER, AT(solves), "10", "timed solves", .least = 1, .most = 1e5},
    {"precision", OPTION_CHOICE, AT(precision), "auto", "mixed keeps AMG below fp64; auto is that, except for pipecg",
     CHOICES("auto", "mixed", "double")},
    {"coarse-rows", OPTION_INTEGER, AT(coarse_rows), "1000", "a coarse level this small is solved directly",
     .least = 1, .most = 8192},
    {"rank-rows", OPTION_INTEGER, AT(rank_rows), "2000", "coarse levels use fewer ranks to keep this many rows on each",
     .least = 1, .most = 1e9},
    {"lanczos-steps", OPTION_INTEGER, AT(lanczos_steps), "10", "steps that estimate a level's largest eigenvalue",
     .least = 1, .most = 100},

    {"backend", OPTION_CHOICE, AT(backend), "auto", "auto takes a GPU if every rank has one",
     CHOICES("auto", "cpu", "cuda", "kokkos", "emulated"), .heading = "Machine", .of_probe = true},
    {"spmv", OPTION_CHOICE, AT(spmv), "native", "whose kernels multiply matrices with vectors",
     CHOICES("native", "cusparse")},
    {"gpu-aware", OPTION_CHOICE, AT(gpu_aware), "auto", "hand device buffers to MPI; off stages them through the host",
     CHOICES("auto", "on", "off", "unchecked"), .of_probe = true},
    {"graph", OPTION_CHOICE, AT(graph), "on", "on one GPU rank, iterate in one graph; step takes one an iteration",
     CHOICES("on", "off", "step")},
    {"pool", OPTION_CHOICE, AT(pool), "on", "reuse device memory; off shows each array to memory checkers",
     CHOICES("on", "off")},
    {"memory-limit", OPTION_REAL, AT(memory_limit), "0", "MB that a rank's arrays may take; 0 is what the machine has",
     .most = 1e9},
    {"verify-halos", OPTION_FLAG, AT(verify_halos), "false", "check every message against a checksum", .least = 0},
    {"audit", OPTION_FLAG, AT(audit), "false", "compare the counters of one more solve with what the CUDA driver saw",
     .least = 0},
    {"timeout", OPTION_REAL, AT(timeout), "0", "seconds that an exchange may take; 0 is no limit",
     .most = 1e9, .of_probe = true},

    {"out", OPTION_PATH, AT(out), "", "write the HDF5 record to this file", .heading = "Input and output",
     .local = true, .of_probe = true},
    {"overwrite", OPTION_FLAG, AT(overwrite), "false", "replace an existing record or dump", .local = true,
     .of_probe = true},
    {"json", OPTION_FLAG, AT(json), "false", "print one JSON object in place of the tables", .local = true,
     .of_probe = true},
    {"dump", OPTION_PATH, AT(dump), "", "write A, b, x and each level's operators to this folder", .local = true},
    {"config", OPTION_PATH, AT(config), "", "take options from a text file or an earlier record", .local = true},
    {0},
};
const option library_options[] = {
    {"print", OPTION_FLAG, AT(print), "false", "print the tables and the progress of a measurement", .least = 0},
    {"watch", OPTION_FLAG, AT(watch), "false", "say which exchange a crash was in", .least = 0},
    {0},
};
const option ranks_option =
    {"ranks", OPTION_INTEGER, AT(ranks), "those of --grid, or 1", "ranks to plan for", .least = 1, .most = 1e7};
// clang-format on
