/* Solves many small systems in one job, since starting MPI takes longer than each of them.
 *
 *   solve_files CASES [options of solve]
 *
 * Each line of CASES has words that tabs separate. The first is "even", or each rank's first row and the
 * number of rows, with spaces between. The others are further options. Prints a line of JSON for each. */
#include "comm/group.h"
#include "problem/problem.h"
#include "record/dump.h"
#include "record/json.h"
#include "solver/solver.h"
#include "test_job.h"

#include <stdlib.h>

static partition read_blocks(char *word, int ranks) {
    if (!strcmp(word, "even")) return (partition){0};
    partition blocks = {HOST_NEW(amg_global, ranks + 1), ranks};
    for (int rank = 0; rank <= ranks; rank++) blocks.first[rank] = strtoll(word, &word, 10);
    return blocks;
}

static void solve(const machine *m, linear_problem *p, const options *o, json *j) {
    comm *c = m->comm;
    linear_system system = problem_assemble(c, p);
    solver *s = solver_create(c, &system, options_for_solver(o), (solver_observer){0});
    if (c->failed) fault_abort("%s", c->device->fault.text);
    const bool was_narrow = s->narrow;
    const solve_result result = solver_solve(s, system.b);
    const dump to = {o->dump, m->group, c, &system};
    if (o->dump[0]) {
        dump_system(&to);
        dump_solution(&to, s->x);
    }
    const double ghosts = group_sum(m->group, system.a.space.ghosts);
    if (m->rank == 0) {
        json_text(j, "outcome", outcome_text(result.outcome));
        json_integer(j, "iterations", result.iterations);
        json_real(j, "residual", result.residual);
        json_bool(j, "reordered", s->reordered.source);
        json_bool(j, "was_narrow", was_narrow);
        json_bool(j, "narrow", s->narrow);
        json_open(j, "level_nonzeros", '[');
        for (int i = 0; s->pc.amg && i < s->pc.amg->count; i++)
            json_real(j, NULL, s->pc.amg->level[i].entries);
        json_close(j, ']');
        json_real(j, "ghosts", ghosts);
        json_real(j, "offset_planes", (double)s->layout.offset_strips / AMG_MAX(s->layout.strips, 1));
    }
    solver_destroy(s);
    linear_system_free(c->device, &system);
}

static void run_case(const machine *m, options o, char *line) {
    linear_problem p = {.blocks = read_blocks(strsep(&line, "\t"), m->ranks)};
    fault f = {0};
    for (char *word; (word = strsep(&line, "\t"));) REQUIRE(options_read_arguments(&o, 1, &word, &f));
    if (problem_describe(&p, &o, m->ranks, &f)) problem_load(&p, &o, m->group, &f);
    REQUIRE(group_max(m->group, f.status) == f.status);
    json j = {json_standard_output(), false};
    if (m->rank == 0) {
        json_open(&j, NULL, '{');
        json_integer(&j, "status", f.status);
        json_text(&j, "message", f.text);
        json_integer(&j, "nonzeros", p.nonzeros);
        json_integer(&j, "most_nonzeros", p.largest.entries);
        json_fields(&j, matrix_columns, &p.matrix);
        json_fields(&j, rhs_columns, &p.rhs);
    }
    if (!f.status) solve(m, &p, &o, &j);
    if (m->rank == 0) {
        json_close(&j, '}');
        fputc('\n', j.out);
    }
    problem_free(&p);
}

int main(int argc, char **argv) {
    static test_job job;
    json_claim_standard_output(); /* UCX prints its warnings there */
    test_job_open(&job, argc - 2, argv + 2);
    FILE *cases = fopen(argv[1], "r");
    REQUIRE(cases);
    for (char line[8192]; fgets(line, sizeof line, cases);)
        run_case(&job.machine, job.report.options, text_trim(line));
    fclose(cases);
    return test_job_close(&job);
}
