/* The bytes of a file, once from start to end, and inflated if it is gzip. Local. */
#ifndef AMG_PROBLEM_SOURCE_H
#define AMG_PROBLEM_SOURCE_H

#include "base/fault.h"
#include "base/types.h"

enum { SOURCE_BLOCK = 1 << 20 }; /* the most that is seen at a time, and so the longest line */

typedef struct {
    const char *text;
    size_t size;
} span;

/* Starts zeroed. Every rank may set `path`, for messages, while one opens the file. */
typedef struct {
    const char *path;
    void *file;
    bool compressed, ended;
    int64_t bytes;    /* on disk, or -1 for a pipe */
    int64_t position; /* in what the file holds */
    char *buffer;
    size_t begin, end;
} source;

bool source_open(source *s, fault *f);
void source_close(source *s);

/* The next `size` bytes, or fewer at the end or with a fault. They stay until the next call. */
span source_peek(source *s, size_t size, fault *f);

/* Whole lines, of about `size` bytes together, or none at the end. The last has a line end even if the file
 * has none. Also none if the next line is too long, and then `*too_long` is set. */
span source_peek_lines(source *s, size_t size, bool *too_long, fault *f);

/* Moves past bytes that were seen. */
void source_advance(source *s, size_t size);

/* Moves past bytes unseen. False if the file ends first. */
bool source_skip(source *s, double size, fault *f);

/* The most bytes that can still follow. */
double source_room(const source *s);

/* Sets a fault of bad input that names the file, and `line` if it is positive. Returns false. */
bool source_refuse(const source *s, int64_t line, fault *f, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
