#include "record/measurements.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

// clang-format off
const column_spec measurement_report_columns[] = {
    COLUMN(measurement_report, probe, TEXT), COLUMN(measurement_report, repeats, INT32),
    COLUMN(measurement_report, largest, INT32), {0}};

const column_spec experiment_columns[] = {
    COLUMN(experiment, name, TEXT), COLUMN(experiment, question, TEXT), COLUMN(experiment, size_unit, TEXT),
    COLUMN(experiment, share_of, TEXT), COLUMN(experiment, verdict, TEXT), {0}};

const column_spec measurement_columns[] = {
    COLUMN(measurement, experiment, TEXT), COLUMN(measurement, item, TEXT), COLUMN(measurement, size, INT64),
    COLUMN(measurement, variant, TEXT), COLUMN(measurement, calls, INT32), COLUMN(measurement, seconds, REAL),
    COLUMN(measurement, min_seconds, REAL), COLUMN(measurement, max_seconds, REAL),
    COLUMN(measurement, spread, REAL), COLUMN(measurement, baseline, TEXT), COLUMN(measurement, speedup, REAL),
    COLUMN(measurement, bandwidth, REAL), COLUMN(measurement, share, REAL),
    COLUMN(measurement, allocations, REAL), COLUMN(measurement, error, REAL), {0}};
// clang-format on

static phrase as_percent(double share) { return phrase_of("%.0f%%", 100 * share); }
static phrase as_ratio(double ratio) { return phrase_of(ratio < 0.1 ? "%.2g" : "%.2f", ratio); }
static phrase as_rate(double bandwidth) { return phrase_of("%.40s/s", phrase_bytes(bandwidth).text); }
static phrase as_count(double count) { return phrase_of("%.0f", count); }
static phrase as_error(double error) { return phrase_of(error ? "%.0e" : "%.0f", error); }

static const struct {
    const char *heading;
    int width;
    size_t offset;
    phrase (*show)(double value);
} FIGURES[] = {{"a call", 10, offsetof(measurement, seconds), phrase_seconds},
               {"spread", 8, offsetof(measurement, spread), as_percent},
               {"speed-up", 10, offsetof(measurement, speedup), as_ratio},
               {"bandwidth", 11, offsetof(measurement, bandwidth), as_rate},
               {"share", 7, offsetof(measurement, share), as_percent},
               {"allocations", 13, offsetof(measurement, allocations), as_count},
               {"error", 7, offsetof(measurement, error), as_error}};

static double figure_of(const measurement *row, int figure) {
    return *(const double *)((const char *)row + FIGURES[figure].offset);
}

/* A figure that no row has gets no column. */
static void print_table(FILE *out, const measurement *first, const measurement *end, const char *size_unit) {
    bool shown[AMG_COUNT(FIGURES)] = {false};
    int item = 0, size = (int)strlen(size_unit), variant = 0;
    for (const measurement *row = first; row < end; row++) {
        item = AMG_MAX(item, (int)strlen(row->item));
        size = AMG_MAX(size, (int)strlen(phrase_count(row->size).text));
        variant = AMG_MAX(variant, (int)strlen(row->variant));
        for (int i = 0; i < AMG_COUNT(FIGURES); i++) shown[i] |= !isnan(figure_of(row, i));
    }
    fprintf(out, "%*s  %*s  %*s", item, "", size, size_unit, variant, "");
    for (int i = 0; i < AMG_COUNT(FIGURES); i++)
        if (shown[i]) fprintf(out, "%*s", FIGURES[i].width, FIGURES[i].heading);
    for (const measurement *row = first; row < end; row++) {
        const bool opens = row == first || strcmp(row->item, row[-1].item) != 0;
        fprintf(out, "\n%-*s  %*s  %-*s", item, opens ? row->item : "", size,
                opens ? phrase_count(row->size).text : "", variant, row->variant);
        for (int i = 0; i < AMG_COUNT(FIGURES); i++) {
            const double value = figure_of(row, i);
            if (shown[i])
                fprintf(out, "%*s", FIGURES[i].width, isnan(value) ? "-" : FIGURES[i].show(value).text);
        }
    }
    fputc('\n', out);
}

static void print_wrapped(FILE *out, const char *label, const char *text) {
    enum { WIDTH = 96 };
    for (; *text; label = "", text += *text == ' ') {
        size_t length = AMG_MIN(strlen(text), WIDTH);
        while (length > 1 && text[length] && text[length] != ' ') length--;
        fprintf(out, "%-10s%.*s\n", label, (int)length, text);
        text += length;
    }
}

void experiment_print(FILE *out, const measurement_report *m, const experiment *e) {
    const measurement *first = m->measurements.items, *end = first + m->measurements.count;
    while (first < end && strcmp(first->experiment, e->name) != 0) first++;
    while (first < end && strcmp(end[-1].experiment, e->name) != 0) end--;
    fprintf(out, "\n%s\n", e->question);
    if (first < end) print_table(out, first, end, e->size_unit);
    if (first < end && e->share_of[0]) fprintf(out, "Share     of %s\n", e->share_of);
    print_wrapped(out, "Verdict", e->verdict);
    fflush(out);
}

void measurements_explain(FILE *out, const measurement_report *m) {
    if (m->measurements.count)
        fprintf(out,
                "\nTimes are medians of %d repeats on the slowest rank, and the spread is their "
                "interquartile range.\n"
                "A speed-up is over the first variant of its kind. Errors are against the host's result.\n",
                m->repeats);
}
