/* amgscale probe mpi: the check of the MPI before a big job. */
#include "cli/commands.h"
#include "cli/job.h"
#include "comm/aware.h"
#include "probe/mpi_probe.h"
#include "record/collect.h"
#include "record/files.h"
#include "record/json.h"
#include "record/record.h"
#include "record/tables.h"

static void open_outputs(const report *r, fault *f) {
    const options *o = &r->options;
    if (o->out[0] && !(file_may_write(o->out, o->overwrite, f) && record_write(r, o->out, o->overwrite, f)))
        return;
    if (o->json) return;
    printf("MPI       %.200s\n", mpi_library_version());
    print_machine(stdout, r);
}

static void close_outputs(const report *r, fault *f) {
    const options *o = &r->options;
    *f = r->fault;
    const bool recorded = o->out[0] && record_write(r, o->out, true, f);
    if (o->json) {
        json_print_probe(stdout, r);
    } else {
        if (recorded) printf("Record    %s\n", o->out);
        probe_print(stdout, &r->probe);
    }
    fflush(stdout);
}

/* The record is kept up to date, since the next kind of buffer may crash. */
static void save_progress(const machine *m, const report *r, buffer_kind done) {
    const options *o = &r->options;
    if (m->rank == 0 && !o->json) printf("Passed    %s buffers\n", buffer_names[done]), fflush(stdout);
    if (m->rank == 0 && o->out[0]) record_write(r, o->out, true, &m->device->fault);
    comm_agree(m->comm);
}

static void try_each_kind(const machine *m, report *r) {
    const buffer_kind last = comm_site(m->comm).buffers;
    for (buffer_kind kind = BUFFERS_HOST; kind <= last && !m->comm->failed; kind++) {
        probe_mpi(m->comm, m->node, kind, (size_t)r->options.largest, r);
        if (!m->comm->failed) save_progress(m, r, kind);
    }
    r->status = RUN_PASSED;
    if (m->comm->failed) collect_failure(r, m->comm);
}

static void describe_probe(report *r, const machine *m) {
    r->probe = (probe_report){mpi_flavour_loaded()->is_gpu_aware(), UNKNOWN_COUNT, UNKNOWN_COUNT};
    if (r->setting.is_gpu && r->setting.gpu_aware && !r->probe.mpi_reports_gpu_support)
        facts_add(
            &r->notes, "gpu_aware",
            "this MPI does not report support for this GPU, so device buffers may crash it; they come last");
    machine_describe(m, (const int[3]){0}, r);
}

static void run_probe(report *r, fault *f) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks < 2) {
        fault_set(f, AMGSCALE_BAD_INPUT,
                  "probe mpi needs two ranks or more, as in: mpirun -n 2 amgscale probe mpi");
        return;
    }
    r->is_probe = true;
    r->options.pool = SWITCH_OFF; /* each buffer is an allocation of its own */
    if (r->options.gpu_aware == AWARE_AUTO)
        r->options.gpu_aware = AWARE_UNCHECKED; /* it is here to find out */
    machine m = {0};
    if (!machine_open(&m, MPI_COMM_WORLD, r, f)) {
        describe_probe(r, &m);
        if (m.rank == 0) open_outputs(r, f);
    }
    if (!job_agree_to_start(r, &m, f)) {
        try_each_kind(&m, r);
        if (m.rank == 0) close_outputs(r, f);
    }
    machine_close(&m);
}

int command_probe(int argc, char **argv) {
    return job_main((job_steps){read_probe_options, run_probe}, argc, argv);
}
