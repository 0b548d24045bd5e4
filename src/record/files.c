#include "record/files.h"

#include "base/text.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_failed(const char *path, fault *f) {
    return fault_set(f, AMGSCALE_MACHINE, "cannot write %s: %s", path, strerror(errno));
}

static bool refuse_existing(const char *path, fault *f) {
    return fault_set(f, AMGSCALE_BAD_INPUT, "%s exists; pass --overwrite to replace it", path);
}

bool file_may_write(const char *path, bool replace, fault *f) {
    struct stat status;
    if (stat(path, &status)) return true;
    if (!S_ISREG(status.st_mode))
        return fault_set(f, AMGSCALE_MACHINE, "cannot write %s: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    return replace || refuse_existing(path, f);
}

bool file_may_be_output(const char *path, const options *o, fault *f) {
    const char *input =
        host_is_same_file(path, o->matrix)                                                          ? "matrix"
        : o->rhs.choice == RHS_FILE && host_is_same_file(path, o->rhs.path)                         ? "rhs"
        : host_is_same_file(path, o->config) && host_is_regular_file(path) && !record_is_hdf5(path) ? "config"
                                                                                                    : NULL;
    if (!input) return file_may_write(path, o->overwrite, f);
    return fault_set(f, AMGSCALE_BAD_INPUT,
                     "%s is this run's --%s, and an output would replace it; write the output elsewhere",
                     path, input);
}

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) bytes += written, size -= (size_t)written;
    }
    return !fsync(file) || errno == EINVAL;
}

/* link() fails if the name is taken, even by another job at this moment. Not every file system has it. */
static bool move_into_place(const char *from, const char *to, bool replace) {
    if (!replace && !link(from, to)) return true;
    return (replace || errno != EEXIST) && !rename(from, to);
}

bool file_publish(const char *path, const void *bytes, size_t size, bool replace, fault *f) {
    if (!file_may_write(path, replace, f)) return false;
    char resolved[PATH_MAX]; /* so that a symbolic link stays one */
    const char *target = realpath(path, resolved) ? resolved : path, *slash = strrchr(target, '/');
    list name = {0};
    text_append(&name, "%.*s.amgscale-%d-%.0f.part", slash ? (int)(slash + 1 - target) : 0, target,
                (int)getpid(), 1e9 * host_seconds());
    const char *temporary = text_of(&name);

    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = (file >= 0 && write_all(file, bytes, size)) || file_failed(path, f);
    if (file >= 0 && close(file)) ok = file_failed(path, f);
    if (ok && !move_into_place(temporary, target, replace))
        ok = errno == EEXIST ? refuse_existing(path, f) : file_failed(path, f);
    if (file >= 0) unlink(temporary);
    list_free(&name);
    return ok;
}
