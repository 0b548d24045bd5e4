#include "record/json.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static FILE *claimed;

void json_claim_standard_output(void) {
    if (claimed) return;
    const int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    claimed = copy < 0 ? NULL : fdopen(copy, "w");
    if (claimed) dup2(STDERR_FILENO, STDOUT_FILENO);
}

FILE *json_standard_output(void) { return claimed ? claimed : stdout; }

int json_rank_for_messages(int ranks) { return claimed ? ranks - 1 : 0; }

static void quote(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    fputc('"', out);
}

static FILE *next_value(json *j, const char *name) {
    if (j->needs_comma) fputs(", ", j->out);
    j->needs_comma = true;
    if (name) {
        quote(j->out, name);
        fputs(": ", j->out);
    }
    return j->out;
}

void json_open(json *j, const char *name, char bracket) {
    fputc(bracket, next_value(j, name));
    j->needs_comma = false;
}

void json_close(json *j, char bracket) {
    fputc(bracket, j->out);
    j->needs_comma = true;
}

void json_text(json *j, const char *name, const char *value) { quote(next_value(j, name), value); }

void json_real(json *j, const char *name, double value) {
    fputs(isfinite(value) ? phrase_real(value).text : "null", next_value(j, name));
}

void json_integer(json *j, const char *name, int64_t value) {
    fprintf(next_value(j, name), "%" PRId64, value);
}

void json_bool(json *j, const char *name, bool value) {
    fputs(value ? "true" : "false", next_value(j, name));
}

void json_fields(json *j, const column_spec *columns, const void *object) {
    list all = columns_expand(columns);
    for (const column_spec *c = all.items; c < (column_spec *)all.items + all.count; c++) {
        const void *field = (const char *)object + c->offset;
        if (column_is_unknown(c, object)) {
            json_real(j, c->name, NAN);
            continue;
        }
        switch (c->type) {
        case COLUMN_INT32: json_integer(j, c->name, *(const int32_t *)field); break;
        case COLUMN_INT64: json_integer(j, c->name, *(const int64_t *)field); break;
        case COLUMN_REAL: json_real(j, c->name, *(const double *)field); break;
        case COLUMN_BOOL: json_bool(j, c->name, *(const bool *)field); break;
        default: json_text(j, c->name, field);
        }
    }
    list_free(&all);
}

void json_facts(json *j, const list *facts) {
    const fact *all = facts->items;
    for (size_t i = 0; i < facts->count; i++) json_text(j, all[i].name, all[i].value);
}

static json open_report(FILE *out, const report *r) {
    json j = {out, false};
    json_open(&j, NULL, '{');
    json_text(&j, "status", run_status_names[r->status]);
    json_text(&j, "message", r->fault.text);
    json_fields(&j, setting_columns, &r->setting);
    if (r->matrix.matrix_format[0]) json_fields(&j, matrix_columns, &r->matrix);
    if (r->rhs.rhs_format[0]) json_fields(&j, rhs_columns, &r->rhs);
    return j;
}

static void print_table(json *j, const char *name, const column_spec *columns, const list *rows,
                        size_t row_size) {
    json_open(j, name, '[');
    for (size_t i = 0; i < rows->count; i++) {
        json_open(j, NULL, '{');
        json_fields(j, columns, (const char *)rows->items + i * row_size);
        json_close(j, '}');
    }
    json_close(j, ']');
}

static void close_report(json *j, const report *r, const char *table, const column_spec *columns,
                         const list *rows, size_t row_size) {
    json_open(j, "notes", '{');
    json_facts(j, &r->notes);
    json_close(j, '}');
    print_table(j, table, columns, rows, row_size);
    json_close(j, '}');
    fputc('\n', j->out);
}

static void print_audit(json *j, const audit_report *a) {
    json_open(j, "audit", '{');
    json_fields(j, audit_columns, a);
    print_table(j, "counts", audit_count_columns, &a->counts, sizeof(audit_count));
    print_table(j, "copies", audit_copy_columns, &a->copies, sizeof(audit_copy));
    json_close(j, '}');
}

void json_print_report(FILE *out, const report *r) {
    json j = open_report(out, r);
    json_fields(&j, result_columns, &r->result);
    if (report_has_energy(r)) json_fields(&j, energy_columns, &r->result);
    if (r->audit.counts.count) print_audit(&j, &r->audit);
    close_report(&j, r, "levels", level_summary_columns, &r->levels, sizeof(level_summary));
}

void json_print_probe(FILE *out, const report *r) {
    json j = open_report(out, r);
    const measurement_report *m = &r->measured;
    if (m->probe[0]) {
        json_fields(&j, measurement_report_columns, m);
        print_table(&j, "experiments", experiment_columns, &m->experiments, sizeof(experiment));
        close_report(&j, r, "measurements", measurement_columns, &m->measurements, sizeof(measurement));
        return;
    }
    json_fields(&j, probe_columns, &r->probe);
    print_table(&j, "pairs", pair_columns, &r->pairs, sizeof(pair_timing));
    print_table(&j, "neighbours", neighbour_columns, &r->probe.neighbours, sizeof(neighbour_row));
    print_table(&j, "reductions", reduction_columns, &r->probe.reductions, sizeof(reduction_row));
    print_table(&j, "memory", memory_columns, &r->probe.memory, sizeof(memory_row));
    close_report(&j, r, "transfers", probe_row_columns, &r->probe.rows, sizeof(probe_row));
}
