#include "comm/last_words.h"

#include "comm/aware.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_NAMED = 26, MOST_LISTED = 1000 }; /* messages in the sentence, each way, and in the file */

typedef struct {
    size_t length;
    char text[1 << 16];
} line;

static int rank;
static const char *advice = "";
static char path[PATH_MAX + 8];

void last_words_prepare(MPI_Comm mpi) {
    MPI_Comm_rank(mpi, &rank);
    path[0] = '\0';
    advice = mpi_advice();
}

void last_words_go_beside(const char *record) {
    snprintf(path, sizeof path, "%s.fault", record);
    if (rank == 0) unlink(path);
}

__attribute__((format(printf, 2, 3))) static void add(line *l, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(l->text + l->length, sizeof l->text - l->length, format, arguments);
    va_end(arguments);
    l->length = AMG_MIN(l->length + length, sizeof l->text - 1);
}

static bool is_complete(const transfer *t, size_t i) {
    return i < t->requests.count && ((const MPI_Request *)t->requests.items)[i] == MPI_REQUEST_NULL;
}

static bool are_alike(const message *a, const message *b) {
    return a->sends == b->sends && a->peer == b->peer && a->bytes == b->bytes;
}

static void add_messages(line *l, const transfer *t, bool sends, bool waiting) {
    const message *m = t->messages.items;
    const char *verb =
        waiting ? (sends ? "waits to send" : "waits for") : (sends ? "was sending" : "was receiving");
    int named = 0;
    for (size_t i = 0, alike = 0; i < t->messages.count; i++) {
        if (m[i].sends != sends) continue;
        alike += !waiting || !is_complete(t, i);
        if (!alike || (i + 1 < t->messages.count && are_alike(m + i, m + i + 1))) continue;
        if (named++ < MOST_NAMED) {
            add(l, named == 1 ? "; it %s " : ", ", verb);
            if (alike > 1) add(l, "%zu x ", alike);
            add(l, "%d bytes %s rank %d", m[i].bytes, sends ? "to" : "from", m[i].peer);
        }
        alike = 0;
    }
    if (named > MOST_NAMED) add(l, " and %d more", named - MOST_NAMED);
}

static void describe(line *l, const transfer *t, const char *what, bool waiting) {
    const site *s = &t->site;
    add(l, "rank %d %s in ", rank, what);
    if (t->task)
        add(l, "%s after exchange %" PRId64, t->task, s->exchange);
    else
        add(l, "exchange %" PRId64 " of %s buffers", s->exchange, buffer_names[s->buffers]);
    add(l, " (%s, level %d, %s)", s->phase, s->level, s->operation);
    add_messages(l, t, false, waiting);
    add_messages(l, t, true, waiting);
    if (!t->task && s->buffers == BUFFERS_DEVICE) add(l, ". %s", advice);
}

static void add_json(line *l, const transfer *t, const char *sentence) {
    const site *s = &t->site;
    add(l, "{\"text\": \"");
    for (const char *c = sentence; *c; c++) add(l, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    add(l, "\", \"rank\": %d, \"exchange\": %" PRId64 ", \"phase\": \"%s\", \"level\": %d, ", rank,
        s->exchange, s->phase, s->level);
    add(l, "\"operation\": \"%s\", \"buffers\": \"%s\", \"messages\": [", s->operation,
        buffer_names[s->buffers]);
    const message *m = t->messages.items;
    for (size_t i = 0; !t->task && i < AMG_MIN(t->messages.count, MOST_LISTED); i++)
        add(l, "%s[%d, %d, %d, %zu]", i ? ", " : "", m[i].sends ? rank : m[i].peer,
            m[i].sends ? m[i].peer : rank, m[i].bytes, m[i].offset);
    add(l, "]}\n");
}

/* In one write, so that the lines of several ranks do not mix. */
static bool put(int file, const line *l) { return write(file, l->text, l->length) >= 0; }

void last_words_say(const transfer *t, const char *what, bool waiting) {
    static line sentence, shown, stored;
    describe(&sentence, t, what, waiting);
    add(&shown, "amgscale: %s\n", sentence.text);
    put(STDERR_FILENO, &shown);
    int file = path[0] ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;
    if (file < 0) return;
    add_json(&stored, t, sentence.text);
    put(file, &stored);
    close(file);
}
