#include "record/columns.h"

#include "ledger/ledger.h"

bool column_is_unknown(const column_spec *c, const void *object) {
    const void *field = (const char *)object + c->offset;
    return (c->type == COLUMN_INT32 && *(const int32_t *)field == UNKNOWN_COUNT) ||
           (c->type == COLUMN_INT64 && *(const int64_t *)field == UNKNOWN_COUNT);
}

list columns_expand(const column_spec *columns) {
    list all = {0};
    for (const column_spec *c = columns; c->name; c++) {
        if (c->type != COLUMN_TALLY) {
            LIST_ADD(&all, column_spec) = *c;
            continue;
        }
        for (size_t i = 0; i < COUNTER_COUNT; i++)
            LIST_ADD(&all, column_spec) =
                (column_spec){counter_names[i], COLUMN_INT64,
                              c->offset + offsetof(tally, count) + i * sizeof(int64_t), sizeof(int64_t)};
        const column_spec times[] = {COLUMN(tally, seconds, REAL), COLUMN(tally, wait_seconds, REAL)};
        for (int i = 0; i < AMG_COUNT(times); i++)
            LIST_ADD(&all, column_spec) =
                (column_spec){times[i].name, COLUMN_REAL, c->offset + times[i].offset, times[i].size};
    }
    return all;
}
