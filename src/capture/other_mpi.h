/* Finds out whether a shared library of ours has been loaded into a process that uses another MPI. Handles
 * differ between MPIs, so the first one that it passed on would crash. */
#ifndef AMG_CAPTURE_OTHER_MPI_H
#define AMG_CAPTURE_OTHER_MPI_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { OTHER_MPI_TEXT = 1024 };

/* MPICH and the MPIs made from it share their handles, under several names. */
static inline bool is_open_mpi(void *scope) {
    int (*get_version)(char *, int *) = (int (*)(char *, int *))dlsym(scope, "PMPI_Get_library_version");
    char version[1 << 16] = ""; /* more than any MPI's MPI_MAX_LIBRARY_VERSION_STRING */
    int length = 0;
    if (get_version) get_version(version, &length);
    return strstr(version, "Open MPI") != NULL;
}

/* If so, puts a message that names both into `text`. MPI need not have been started. */
static inline bool finds_other_mpi(char text[OTHER_MPI_TEXT]) {
    static const char witness[] = "PMPI_Get_version"; /* a call that is not wrapped */
    Dl_info own, ours, theirs;
    void *library = dladdr(witness, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return false;
    const bool differs =
        dladdr(dlsym(library, witness), &ours) && dladdr(dlsym(RTLD_DEFAULT, witness), &theirs) &&
        ours.dli_fbase != theirs.dli_fbase && is_open_mpi(library) != is_open_mpi(RTLD_DEFAULT);
    if (differs)
        snprintf(text, OTHER_MPI_TEXT,
                 "the program uses %s, but %s was built for %s; build amgscale with the program's MPI",
                 theirs.dli_fname, own.dli_fname, ours.dli_fname);
    dlclose(library);
    return differs;
}

#endif
