/* amgscale info. It runs on a login node: no MPI_Init, and no GPU needed. */
#include "cli/commands.h"
#include "comm/aware.h"
#include "record/json.h"
#include "record/provenance.h"
#include "record/record.h"

#include <string.h>

enum { MOST_GPUS = 64 };

typedef struct {
    list build, backends; /* facts, names */
    int gpu_count;
    device_identity gpus[MOST_GPUS];
    fault no_gpu;
} inventory;

static void describe_option(json *j, const option *entry) {
    static const char *const types[] = {
        [OPTION_CHOICE] = "choice", [OPTION_INTEGER] = "integer", [OPTION_REAL] = "real",
        [OPTION_FLAG] = "flag",     [OPTION_TRIPLE] = "triple",   [OPTION_PATH] = "path"};
    json_open(j, entry->name, '{');
    json_text(j, "type", types[entry->type]);
    json_text(j, "default", entry->initial);
    json_text(j, "help", entry->help);
    json_bool(j, "local", entry->local);
    if (entry->most > 0) json_real(j, "least", entry->least), json_real(j, "most", entry->most);
    if (entry->choices) {
        json_open(j, "choices", '[');
        for (const char *const *choice = entry->choices; *choice; choice++) json_text(j, NULL, *choice);
        json_close(j, ']');
    }
    json_close(j, '}');
}

static void print_json(const inventory *all) {
    json j = {stdout, false};
    json_open(&j, NULL, '{');
    json_facts(&j, &all->build);
    json_text(&j, "gpu_aware_switch", mpi_flavour_loaded()->how_to_enable);
    json_integer(&j, "record_format_version", RECORD_FORMAT_VERSION);
    json_open(&j, "backends", '[');
    for (size_t i = 0; i < all->backends.count; i++)
        json_text(&j, NULL, ((const char **)all->backends.items)[i]);
    json_close(&j, ']');
    json_open(&j, "gpus", '[');
    for (const device_identity *gpu = all->gpus; gpu < all->gpus + all->gpu_count; gpu++) {
        json_open(&j, NULL, '{');
        json_text(&j, "name", gpu->name), json_text(&j, "uuid", gpu->uuid), json_text(&j, "pci", gpu->pci);
        json_integer(&j, "memory_bytes", (int64_t)gpu->total_bytes);
        json_close(&j, '}');
    }
    json_close(&j, ']');
    json_open(&j, "options", '{');
    for (const option *entry = option_table; entry->name; entry++) describe_option(&j, entry);
    json_close(&j, '}');
    json_close(&j, '}');
    putchar('\n');
}

static void print_text(const inventory *all) {
    const char *line = "%-20s%s\n";
    for (const fact *f = all->build.items; f < (fact *)all->build.items + all->build.count; f++)
        if (f->value[0]) printf(line, f->name, f->value);
    printf(line, "gpu_aware_switch", mpi_flavour_loaded()->how_to_enable);
    printf("%-19s", "backends");
    for (size_t i = 0; i < all->backends.count; i++) printf(" %s", ((const char **)all->backends.items)[i]);
    putchar('\n');
    if (!all->gpu_count) printf(line, "gpus", all->no_gpu.text);
    for (const device_identity *gpu = all->gpus; gpu < all->gpus + all->gpu_count; gpu++)
        printf("gpu %-16d%s, %s, PCI %s, driver for CUDA %s\n", (int)(gpu - all->gpus), gpu->name,
               phrase_bytes((double)gpu->total_bytes).text, gpu->pci, gpu->driver);
}

int command_info(int argc, char **argv) {
    fault f = {0};
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], "--json") != 0)
            fault_set(&f, AMGSCALE_BAD_INPUT, "info takes only --json, not '%.80s'", argv[i]);
    if (f.status) return exit_with(&f);

    static inventory all;
    provenance_of_build(&all.build);
    const char *const *names = option_find("backend", &f)->choices;
    for (int kind = 0; names[kind]; kind++)
        if (backend_is_built(kind)) LIST_ADD(&all.backends, const char *) = names[kind];
    int visible = backend_list_gpus(all.gpus, MOST_GPUS, &all.no_gpu);
    all.gpu_count = AMG_MIN(visible, MOST_GPUS);
    (argc > 2 ? print_json : print_text)(&all);
    facts_free(&all.build);
    list_free(&all.backends);
    return AMGSCALE_OK;
}
