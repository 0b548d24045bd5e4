#include "peer/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *name_of(int kind) { return option_find("solver", &(fault){0})->choices[kind]; }

/* Beside the program in a build folder, and in a folder of their own once installed. Empty if in neither. */
static list find_module(int kind) {
    char program[PATH_MAX] = "";
    const char *slash =
        readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    const char *const folders[] = {".", AMGSCALE_MODULE_FOLDER};
    list path = {0};
    for (int i = 0; slash && i < AMG_COUNT(folders); i++) {
        text_append(&path, "%.*s/%s/amgscale-%s.so", (int)(slash - program), program, folders[i],
                    name_of(kind));
        if (!access(text_of(&path), F_OK)) break;
        list_free(&path);
    }
    return path;
}

bool solver_is_built(int kind) {
    list path = find_module(kind);
    bool found = path.count > 0;
    list_free(&path);
    return found || kind == SOLVER_AMGSCALE;
}

const peer_adapter *peer_module_load(int kind, fault *f) {
    static const char *const switches[] = {
        [SOLVER_HYPRE] = "HYPRE", [SOLVER_PETSC] = "PETSC", [SOLVER_AMGX] = "AMGX"};
    list path = find_module(kind);
    void *module = path.count ? dlopen(text_of(&path), RTLD_LAZY | RTLD_LOCAL) : NULL;
    const peer_adapter *adapter = module ? dlsym(module, PEER_ENTRY) : NULL;
    if (!path.count)
        fault_set(f, AMGSCALE_MACHINE,
                  "this build has no --solver %s; install it, and configure with -DAMGSCALE_%s=ON",
                  name_of(kind), switches[kind]);
    else if (!adapter)
        fault_set(f, AMGSCALE_MACHINE, "--solver %s cannot be loaded: %s", name_of(kind), dlerror());
    else if (strcmp(adapter->built_for, AMGSCALE_VERSION) != 0)
        fault_set(f, AMGSCALE_MACHINE, "%s belongs to amgscale %s; build it again", text_of(&path),
                  adapter->built_for);
    list_free(&path);
    return f->status ? NULL : adapter;
}
