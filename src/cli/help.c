#include "base/options.h"
#include "cli/commands.h"

#include <stdio.h>

void print_usage(void) {
    puts("amgscale: solves Poisson problems with AMG-preconditioned CG, and records what each level costs.\n"
         "\n"
         "  mpirun -n N amgscale solve [OPTIONS]   solve and measure; see 'amgscale solve --help'\n"
         "  amgscale plan --ranks N [OPTIONS]      the sizes and memory of that solve\n"
         "  mpirun -n N amgscale probe mpi         check and time host, staged and device buffers\n"
         "  amgscale info [--json]                 the build, its back ends and solvers, the MPI and the "
         "GPUs\n"
         "  amgscale --version\n"
         "\n"
         "Exit status: 0 converged, 2 bad usage or input, 3 not converged, 4 the machine cannot do it,\n"
         "5 a message arrived corrupt.");
}

static void print_option(const option *entry) {
    static const char *const placeholders[] = {
        [OPTION_CHOICE] = "",      [OPTION_INTEGER] = "N", [OPTION_REAL] = "X",   [OPTION_FLAG] = "",
        [OPTION_TRIPLE] = "X,Y,Z", [OPTION_PATH] = "PATH", [OPTION_TEXT] = "TEXT"};
    enum { INDENT = 28 };
    int width = printf("  --%s %s", entry->name, placeholders[entry->type]);
    for (const char *const *choice = entry->choices; choice && *choice; choice++)
        width += printf("%s%s", choice == entry->choices ? "" : "|", *choice);
    if (width >= INDENT) putchar('\n'), width = 0;
    printf("%*s%s", INDENT - width, "", entry->help);
    printf(entry->type == OPTION_FLAG || !entry->initial[0] ? "\n" : " [%s]\n", entry->initial);
}

void print_options_help(bool planning) {
    printf("Usage: %s [OPTIONS]\nDefaults are in brackets. The command line overrides --config.\n",
           planning ? "amgscale plan --ranks N" : "mpirun -n N amgscale solve");
    if (planning) putchar('\n'), print_option(&ranks_option);
    for (const option *entry = option_table; entry->name; entry++) {
        if (entry->heading) printf("\n%s\n", entry->heading);
        print_option(entry);
    }
}

void print_probe_help(void) {
    puts("Usage: mpirun -n N amgscale probe mpi [OPTIONS]\n"
         "Sends checked messages within and across nodes, and prints their latency and bandwidth.\n"
         "Device buffers are tried whatever the MPI reports, unless --gpu-aware is on or off.\n");
    print_option(&largest_option);
    for (const option *entry = option_table; entry->name; entry++) {
        option shown = *entry;
        if (entry->offset == offsetof(options, timeout)) shown.initial = PROBE_TIMEOUT;
        if (entry->of_probe) print_option(&shown);
    }
}
