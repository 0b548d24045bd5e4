/* The library under LD_PRELOAD: its session lasts from MPI_Init to MPI_Finalize, and its log is a file. */
#include "capture/calls.h"
#include "capture/log.h"
#include "capture/other_mpi.h"
#include "capture/session.h"
#include "capture/variables.h"
#include "capture/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *const real_calls_scope = RTLD_NEXT;

enum { LEAST_EVENTS = 16, MOST_NAMED = 6 };

static int file = -1;
static pid_t owner; /* a child of a fork shares the mapping */

static long long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : 0;
}

static void describe_event(char *text, size_t size, const log_event *e) {
    static const char *const memories[] = {"no", "host", "pinned", "device", "managed"};
    const char *memory = memories[e->memory[e->memory[EVENT_SEND] ? EVENT_SEND : EVENT_RECEIVE]];
    char peer[32] = "any rank";
    if (e->peer != NO_RANK) snprintf(peer, sizeof peer, "rank %d", e->peer);
    if (e->kind == EVENT_COLLECTIVE)
        snprintf(text, size, "%s of %" PRIu64 " bytes on %d ranks (%s memory)", call_names[e->call], e->bytes,
                 e->tag, memory);
    else
        snprintf(text, size, "%" PRIu64 " bytes %s %s (%s memory)", e->bytes,
                 e->kind == EVENT_SEND ? "to" : "from", peer, memory);
}

static void speak(const last_words *words) {
    char list[MOST_NAMED * 128] = "";
    for (int i = 0; i < words->count && i < MOST_NAMED; i++) {
        char event[112];
        const char *lead = i ? ", " : words->cause == WORDS_CORRUPT ? ": " : "; in flight: ";
        describe_event(event, sizeof event, words->events + i);
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", lead, event);
    }
    if (words->count > MOST_NAMED)
        snprintf(list + strlen(list), sizeof list - strlen(list), " and %d more", words->count - MOST_NAMED);
    session_say("rank %d %s%s", session.log->rank, words->what, list);
}

/* Never through a link, and never into a file that someone else has open. */
static int create(const char *path) {
    if (number_in(CAPTURE_OVERWRITE)) unlink(path);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static void write_about(const char *folder) {
    char path[PATH_MAX + 32];
    const char *text = getenv(CAPTURE_ABOUT);
    snprintf(path, sizeof path, ABOUT_FILE, folder);
    const int about = text ? create(path) : -1;
    if (text && (about < 0 || write(about, text, strlen(text)) < 0))
        session_say("cannot write %s: %s", path, strerror(errno));
    if (about >= 0) close(about);
}

static void remove_logs_from(const char *folder, int rank) {
    char path[PATH_MAX + 32];
    do snprintf(path, sizeof path, LOG_FILE, folder, rank++);
    while (!unlink(path));
}

/* A rank without a file goes on in memory, since the others may wait for its checksums. */
static log_header *open_log(const char *folder, int rank) {
    const long long room =
        (number_in(CAPTURE_BYTES) - (long long)log_bytes(0)) / (long long)sizeof(log_event);
    const uint64_t capacity = room > LEAST_EVENTS ? (uint64_t)room : LEAST_EVENTS;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, LOG_FILE, folder, rank);
    file = create(path);
    log_header *log = file < 0 ? NULL : log_create(file, capacity, MPI_COMM_WORLD);
    if (log) return log;
    session_say("rank %d runs without a log, since it cannot make %s: %s", rank, path, strerror(errno));
    if (file >= 0) {
        unlink(path);
        close(file);
        file = -1;
    }
    log = log_create(-1, capacity, MPI_COMM_WORLD);
    if (!log) session_refuse("capture is out of host memory");
    return log;
}

static void start(const char *folder) {
    int rank = 0, ranks = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    log_header *log = open_log(folder, rank);
    if (rank == 0 && file >= 0) write_about(folder);
    if (rank == 0 && number_in(CAPTURE_OVERWRITE)) remove_logs_from(folder, ranks);
    const capture_settings settings = {.world = MPI_COMM_WORLD,
                                       .verify = number_in(CAPTURE_VERIFY),
                                       .watch = true,
                                       .timeout = 1e-3 * (double)number_in(CAPTURE_TIMEOUT),
                                       .speak = speak};
    owner = getpid();
    session_start(&settings, log);
}

/* Gives the folder once. Another wrapper's MPI_Init comes back here as PMPI_Init, and an MPI program that
 * this one starts is no part of the capture. */
static const char *before_init(void) {
    static char folder[PATH_MAX];
    const char *given = getenv(CAPTURE_OUT);
    if (!given) return NULL;
    snprintf(folder, sizeof folder, "%s", given);
    unsetenv(CAPTURE_OUT);
    char mismatch[OTHER_MPI_TEXT];
    if (finds_other_mpi(mismatch)) session_refuse("%s", mismatch);
    return folder;
}

static int after_init(const char *folder, int error) {
    if (folder && !error) start(folder);
    return error;
}

static int init(bool profiling, int *argc, char ***argv) {
    const char *folder = before_init();
    return after_init(folder, ((__typeof__(&PMPI_Init))call_real(CALL_Init, profiling))(argc, argv));
}

static int init_thread(bool profiling, int *argc, char ***argv, int required, int *provided) {
    __typeof__(&PMPI_Init_thread) real = (__typeof__(real))call_real(CALL_Init_thread, profiling);
    const char *folder = before_init();
    return after_init(folder, real(argc, argv, required, provided));
}

/* The watch goes on through MPI_Finalize, where a rank can wait for a lost message too. */
static int finalize(bool profiling) {
    const bool entered = call_enter(CALL_Finalize);
    if (entered) session_stop_traffic();
    const int error = ((__typeof__(&PMPI_Finalize))call_real(CALL_Finalize, profiling))();
    if (!entered) return error;
    call_leave();
    session_stop();
    log_header *log = session.log;
    log->ending = ENDING_FINALIZED;
    if (file >= 0 && log->events < log->capacity && ftruncate(file, (off_t)log_bytes(log->events)))
        session_say("rank %d cannot shorten its log: %s", log->rank, strerror(errno));
    return error;
}

static int abort_job(bool profiling, MPI_Comm comm, int code) {
    if (session.following) watch_name_abort(code);
    return ((__typeof__(&PMPI_Abort))call_real(CALL_Abort, profiling))(comm, code);
}

#define LIFE(prefix, profiling)                                                                              \
    EXPORTED int prefix##Init(int *argc, char ***argv) { return init(profiling, argc, argv); }               \
    EXPORTED int prefix##Init_thread(int *argc, char ***argv, int required, int *provided) {                 \
        return init_thread(profiling, argc, argv, required, provided);                                       \
    }                                                                                                        \
    EXPORTED int prefix##Finalize(void) { return finalize(profiling); }                                      \
    EXPORTED int prefix##Abort(MPI_Comm comm, int code) { return abort_job(profiling, comm, code); }

LIFE(MPI_, false)
LIFE(PMPI_, true)

__attribute__((destructor)) static void note_exit(void) {
    if (!session.following || owner != getpid() || session.log->ending != ENDING_NONE) return;
    session.log->ending_call = call_current();
    session.log->ending = ENDING_EXIT;
}
