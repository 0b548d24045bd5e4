#include "comm/watch.h"

#include "base/fault.h"
#include "base/text.h"
#include "comm/last_words.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
static const char *const signal_names[] = {"SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE"};
static struct sigaction earlier[AMG_COUNT(fatal_signals)];

static atomic_bool started;
static _Atomic double timeout_seconds;
static _Atomic(const transfer *) current;
static atomic_bool current_is_exchange, current_is_untimed;
static atomic_long entries;

enum { GRACE_SECONDS = 1 }; /* for the other ranks that are stuck to speak, before the launcher ends them */

void watch_enter(const transfer *t) {
    atomic_store_explicit(&current_is_exchange, !t->task, memory_order_relaxed);
    atomic_store_explicit(&current_is_untimed, t->site.untimed, memory_order_relaxed);
    atomic_fetch_add_explicit(&entries, 1, memory_order_relaxed);
    atomic_store_explicit(&current, t, memory_order_release);
}

bool watch_is_inside(void) { return current != NULL; }

/* Whoever takes the transfer speaks of it, and ends the process. */
static const transfer *take(void) { return atomic_exchange(&current, NULL); }

void watch_leave(void) {
    if (take() || !started) return;
    for (;;) pause();
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int i = 0;
    while (fatal_signals[i] != number) i++;
    const transfer *t = take();
    if (t) last_words_say(t, phrase_of("crashed with %s", signal_names[i]).text, false);
    /* The MPI's own handler comes next, with its backtrace. A bad instruction repeats by itself. */
    sigaction(number, earlier + i, NULL);
    if (info->si_code <= 0) raise(number);
}

static void on_mpi_error(MPI_Comm *mpi, int *code, ...) {
    const transfer *t = started ? take() : NULL;
    if (t) last_words_say(t, "met an MPI error", false);
    MPI_Comm_set_errhandler(*mpi, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_call_errhandler(*mpi, *code);
}

/* Ranks in a reduction mostly wait for one that is stuck elsewhere, so they let that one speak first. */
static bool is_overdue(double waited) {
    if (current_is_untimed || !watch_has_timeout()) return false;
    return waited >= (current_is_exchange ? timeout_seconds : 2 * (timeout_seconds + GRACE_SECONDS));
}

/* A thread, since a rank can be stuck inside any call. It counts its own naps, so a suspended job is not
 * late. */
static void *keep_time(void *unused) {
    const struct timespec nap = {.tv_nsec = 50000000};
    long entry = 0;
    for (double waited = 0;; waited += 1e-9 * nap.tv_nsec) {
        if (entry != entries || !current) entry = entries, waited = 0;
        const transfer *t = is_overdue(waited) ? take() : NULL;
        if (t) {
            last_words_say(t, phrase_of("timed out after %.3g s", waited).text, true);
            sleep(GRACE_SECONDS);
            _exit(AMGSCALE_MACHINE);
        }
        nanosleep(&nap, NULL);
    }
    return unused;
}

/* Once started, the thread stays, idle between watches. */
static void start_clock(void) {
    static bool running;
    if (running) return;
    running = true;
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* signals stay with the threads that expect them */
    int error = pthread_create(&thread, NULL, keep_time, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) fault_abort("cannot start a thread for --timeout: %s", strerror(error));
    pthread_detach(thread);
}

void watch_errors(MPI_Comm mpi) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_mpi_error, &handler);
    MPI_Comm_set_errhandler(mpi, handler);
    MPI_Errhandler_free(&handler);
}

void watch_start(MPI_Comm mpi, double timeout) {
    last_words_prepare(mpi);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < AMG_COUNT(fatal_signals); i++) sigaction(fatal_signals[i], &action, earlier + i);
    started = true;
    timeout_seconds = timeout;
    if (watch_has_timeout()) start_clock();
}

void watch_stop(void) {
    if (!started) return;
    started = false;
    timeout_seconds = 0;
    for (int i = 0; i < AMG_COUNT(fatal_signals); i++) sigaction(fatal_signals[i], earlier + i, NULL);
}

bool watch_has_timeout(void) { return timeout_seconds > 0; }
