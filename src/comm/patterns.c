#include "comm/patterns.h"

typedef struct {
    int route;
    bool reversed;
    size_t unit;
} pattern_name;

int pattern_log_use(pattern_log *log, const ledger *l, int route, bool reversed, size_t unit) {
    if (!log->enabled) return -1;
    const pattern_name *names = log->names.items;
    size_t i = 0;
    while (i < log->names.count &&
           (names[i].route != route || names[i].reversed != reversed || names[i].unit != unit))
        i++;
    LIST_ADD(&log->uses, pattern_use) = (pattern_use){(int32_t)i, l->level, l->phase, l->operation};
    if (i < log->names.count) return -1;
    LIST_ADD(&log->names, pattern_name) = (pattern_name){route, reversed, unit};
    return (int)i;
}

void pattern_log_free(pattern_log *log) {
    list_free(&log->names);
    list_free(&log->messages);
    list_free(&log->uses);
}
