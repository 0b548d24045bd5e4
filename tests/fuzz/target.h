/* What the fuzz targets share. Each is built with libFuzzer, or else with replay.c. */
#ifndef AMG_TESTS_FUZZ_TARGET_H
#define AMG_TESTS_FUZZ_TARGET_H

#include "base/fault.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The name of a file in memory that holds these bytes, until the next call. */
static inline phrase file_holding(const uint8_t *data, size_t size) {
    static int file = -1;
    if (file < 0) file = memfd_create("input", 0);
    REQUIRE(!ftruncate(file, 0) && pwrite(file, data, size, 0) == (ssize_t)size);
    return phrase_of("/proc/self/fd/%d", file);
}

/* The caller frees it. */
static inline char *text_holding(const uint8_t *data, size_t size) {
    return memcpy(host_alloc(size + 1, 1), data, size);
}

#endif
