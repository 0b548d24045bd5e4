/* The HDF5 record of docs/record.md. All functions are local. */
#ifndef AMG_RECORD_RECORD_H
#define AMG_RECORD_RECORD_H

#include "record/report.h"

#define RECORD_FORMAT "amgscale record"
enum { RECORD_FORMAT_VERSION = 1 };

/* The file at `path` is at all times what it was before, or whole.
 * Without `replace`, an existing file is a fault. */
bool record_write(const report *r, const char *path, bool replace, fault *f);

/* Whether the file starts as HDF5 files do. */
bool record_is_hdf5(const char *path);

/* Takes the options of the recorded run, other than those that say where output goes. */
bool record_read_options(options *o, const char *path, fault *f);

/* That or options_read_file(), by what the file holds. */
bool record_or_file_read_options(options *o, const char *path, fault *f);

/* An option's name as an attribute: with underscores. */
phrase record_option_name(const option *entry);

#endif
