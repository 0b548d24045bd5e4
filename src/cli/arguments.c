#include "cli/commands.h"
#include "record/record.h"

#include <string.h>

/* Reads --ranks, and leaves the other words in `rest`. */
static bool take_ranks(options *o, int count, char **words, list *rest, fault *f) {
    const size_t length = strlen("--ranks");
    for (int i = 0; i < count; i++) {
        const char *end = strncmp(words[i], "--ranks", length) ? NULL : words[i] + length;
        if (!end || (*end && *end != '='))
            LIST_ADD(rest, char *) = words[i];
        else if (!option_set(&ranks_option, o, *end ? end + 1 : ++i < count ? words[i] : "", f))
            return false;
    }
    return true;
}

/* The command line is read twice: first to find --config, then to override it. */
static bool read_with_config(options *o, int count, char *const *words, fault *f) {
    if (!options_read_arguments(o, count, words, f)) return false;
    if (!o->config[0]) return true;
    return (record_is_hdf5(o->config) ? record_read_options : options_read_file)(o, o->config, f) &&
           options_read_arguments(o, count, words, f);
}

bool read_options(options *o, bool planning, int argc, char **argv, fault *f) {
    options_defaults(o);
    list rest = {0};
    bool ok =
        take_ranks(o, argc - 2, argv + 2, &rest, f) && read_with_config(o, (int)rest.count, rest.items, f);
    list_free(&rest);
    if (ok && o->ranks && !planning)
        return fault_set(f, AMGSCALE_BAD_INPUT,
                         "--ranks belongs to 'amgscale plan'; start a solve with mpirun -n %d", o->ranks);
    if (!o->ranks)
        o->ranks =
            (int)AMG_MIN(o->grid[0] ? 1.0 * o->grid[0] * o->grid[1] * o->grid[2] : 1, ranks_option.most);
    if (ok && o->solver == SOLVER_AMGSCALE && o->solver_options[0])
        return fault_set(f, AMGSCALE_BAD_INPUT, "--solver-options needs --solver hypre, petsc or amgx");
    if (o->pc != PC_AMG || o->solver != SOLVER_AMGSCALE) o->precision = PRECISION_DOUBLE;
    return ok;
}
