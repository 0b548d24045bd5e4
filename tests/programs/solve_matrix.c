/* Solves a system that a test wrote, for matrices that the model problems never produce.
 *
 *   solve_matrix FILE [options of solve]
 *
 * FILE holds 64-bit numbers: the first row of each rank and the row count, then the row starts, the columns,
 * the values and b. Prints the outcome as JSON. */
#include "record/dump.h"
#include "record/json.h"
#include "solver/solver.h"
#include "test_job.h"

#include <stdlib.h>

static void *read_numbers(FILE *file, int64_t count) {
    void *numbers = host_alloc((size_t)count, 8);
    REQUIRE(fread(numbers, 8, (size_t)count, file) == (size_t)count);
    return numbers;
}

static void *on_device(device *d, const void *from, amg_local count, size_t size) {
    void *to = device_alloc(d, (size_t)count * size);
    device_upload(d, to, from, (size_t)count * size, CAUSE_SETUP);
    return to;
}

/* Every entry gets a provisional ghost slot, which matrix_connect() sorts out. */
static linear_system read_system(comm *c, FILE *file) {
    device *d = c->device;
    int64_t *first = read_numbers(file, c->size + 1), total = first[c->size], mine = first[c->rank];
    int64_t *start = read_numbers(file, total + 1), *column = read_numbers(file, start[total]);
    double *value = read_numbers(file, start[total]), *b = read_numbers(file, total);
    amg_local rows = (amg_local)(first[c->rank + 1] - mine),
              entries = (amg_local)(start[mine + rows] - start[mine]);
    amg_local *local_start = HOST_NEW(amg_local, rows + 1), *slot = HOST_NEW(amg_local, entries);
    amg_key *key = HOST_NEW(amg_key, rows);
    for (amg_local i = 0; i <= rows; i++) local_start[i] = (amg_local)(start[mine + i] - start[mine]);
    for (amg_local i = 0; i < rows; i++) key[i] = (amg_key)(mine + i);
    for (amg_local e = 0; e < entries; e++) slot[e] = rows + e;

    linear_system s = {.owners = partition_create(c, rows)};
    s.a.rows = (csr){rows, entries, on_device(d, local_start, rows + 1, 4), on_device(d, slot, entries, 4),
                     on_device(d, value + start[mine], entries, 8)};
    s.a.space = space_of(&s.owners, c->rank);
    s.a.space.ghosts = entries;
    s.a.space.ghost = on_device(d, column + start[mine], entries, 8);
    s.key = on_device(d, key, rows, 8);
    s.b = on_device(d, b + mine, rows, 8);
    matrix_connect(c, &s.a, &s.owners);
    free(first), free(start), free(column), free(value), free(b), free(local_start), free(slot), free(key);
    return s;
}

static void level_done(void *context, const level_view *level) { dump_level(context, level); }

static void print_outcome(const solver *s, solve_result result) {
    const fault *f = &s->comm->device->fault;
    json j = {stdout, false};
    json_open(&j, NULL, '{');
    json_text(&j, "outcome", f->status ? f->text : outcome_text(result.outcome));
    json_integer(&j, "iterations", result.iterations);
    json_bool(&j, "wide_slices", s->layout.part[INTERIOR].offset_strips > s->layout.part[INTERIOR].strips);
    json_open(&j, "level_rows", '[');
    for (int i = 0; s->pc.amg && i < s->pc.amg->count; i++)
        json_integer(&j, NULL, s->pc.amg->level[i].a.space.total);
    json_close(&j, ']');
    json_close(&j, '}');
}

int main(int argc, char **argv) {
    static test_job job;
    test_job_open(&job, argc - 2, argv + 2);
    comm *c = job.machine.comm;
    FILE *file = fopen(argv[1], "rb");
    REQUIRE(file);
    linear_system system = read_system(c, file);
    fclose(file);

    dump to = {job.report.options.dump, job.machine.group, c, &system};
    solver *s = solver_create(c, &system, &job.report.options, (solver_observer){level_done, NULL, &to});
    solve_result result = {0};
    if (!c->failed) result = solver_solve(s, system.b), dump_solution(&to, s->x);
    if (c->rank == 0) print_outcome(s, result);
    solver_destroy(s);
    linear_system_free(c->device, &system);
    return test_job_close(&job);
}
