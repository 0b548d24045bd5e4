/* A log of exchanges, from which the messages of a run can be replayed. Local.
 * Every rank takes part in every exchange, if only with no messages, so all number the patterns alike. */
#ifndef AMG_COMM_PATTERNS_H
#define AMG_COMM_PATTERNS_H

#include "base/host.h"
#include "ledger/ledger.h"

typedef struct {
    int32_t pattern, sender, receiver;
    int64_t bytes, offset; /* where the message starts in the sender's buffer */
} pattern_message;

typedef struct {
    int32_t pattern, level;
    int32_t phase, operation;
} pattern_use;

typedef struct {
    bool enabled;
    list names;    /* of the patterns seen so far */
    list messages; /* pattern_message: this rank's sends */
    list uses;     /* pattern_use: the exchanges, in order */
} pattern_log;

/* Logs one exchange. Returns the pattern's number if it is new and its messages are wanted, else -1. */
int pattern_log_use(pattern_log *log, const ledger *l, int route, bool reversed, size_t unit);

void pattern_log_free(pattern_log *log);

#endif
