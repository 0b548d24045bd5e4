/* Output files that lose nothing. Local. */
#ifndef AMG_RECORD_FILES_H
#define AMG_RECORD_FILES_H

#include "base/options.h"

#include <stddef.h>

/* Refuses a path that is taken, unless it is a regular file and `replace` is set. */
bool file_may_write(const char *path, bool replace, fault *f);

/* The same, as --overwrite says. It also refuses the run's inputs, other than a record that is repeated. */
bool file_may_be_output(const char *path, const options *o, fault *f);

/* Writes beside `path` and renames, so that no reader ever sees a part. */
bool file_publish(const char *path, const void *bytes, size_t size, bool replace, fault *f);

/* Sets the fault for the error in errno. */
bool file_failed(const char *path, fault *f);

#endif
