/* Options from the command line and from text files. */
#include "base/options.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool options_read_arguments(options *o, int count, char *const *arguments, fault *f) {
    for (int i = 0; i < count; i++) {
        const char *word = arguments[i];
        if (word[0] != '-')
            return fault_set(f, AMGSCALE_BAD_INPUT, "unexpected argument '%.80s'; options start with --",
                             word);
        word += word[1] == '-' ? 2 : 1;
        const char *equals = strchr(word, '=');
        const option *entry = option_find(phrase_of("%.*s", (int)strcspn(word, "="), word).text, f);
        if (!entry) return false;

        const char *value = "true";
        if (equals)
            value = equals + 1;
        else if (entry->type != OPTION_FLAG) {
            if (i + 1 == count || !strncmp(arguments[i + 1], "--", 2))
                return fault_set(f, AMGSCALE_BAD_INPUT, "--%s needs a value", entry->name);
            value = arguments[++i];
        }
        if (!option_set(entry, o, value, f)) return false;
    }
    return true;
}

/* Removes a trailing comment, and the quotes or brackets round a value. NULL if they do not close. */
static char *bare_value(char *value) {
    char closing = *value;
    if (closing == '[') closing = ']';
    if (closing == '"' || closing == '\'' || closing == ']') {
        char *end = strchr(value + 1, closing);
        if (!end) return NULL;
        *end = '\0';
        char *rest = text_trim(end + 1);
        return *rest && *rest != '#' ? NULL : value + 1;
    }
    for (char *c = value; *c; c++)
        if (*c == '#' && (c == value || c[-1] == ' ' || c[-1] == '\t')) *c = '\0';
    return text_trim(value);
}

static bool read_line(options *o, char *line, bool *seen, fault *f) {
    line = text_trim(line);
    if (!*line || *line == '#' || *line == ';' || text_same_name(line, "[options]")) return true;
    line += strspn(line, "-");
    size_t length = strcspn(line, "=: \t");
    const option *entry = option_find(phrase_of("%.*s", (int)length, line).text, f);
    if (!entry) return false;
    if (entry->offset == offsetof(options, config))
        return fault_set(f, AMGSCALE_BAD_INPUT, "a config file cannot name another");
    if (seen[entry - option_table]) return fault_set(f, AMGSCALE_BAD_INPUT, "%s is set twice", entry->name);
    seen[entry - option_table] = true;

    char *rest = text_trim(line + length);
    bool assigned = *rest == '=' || *rest == ':';
    const char *value = bare_value(text_trim(rest + assigned));
    if (!value)
        return fault_set(f, AMGSCALE_BAD_INPUT, "the value of %s is not closed properly", entry->name);
    return option_set(entry, o, entry->type == OPTION_FLAG && !assigned && !*value ? "true" : value, f);
}

static bool read_whole(const char *path, list *text, fault *f) {
    enum { LARGEST = 1 << 20 };
    char *bytes = list_extend(text, LARGEST + 1, 1);
    FILE *file = fopen(path, "rb");
    if (!file) return fault_set(f, AMGSCALE_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    size_t size = fread(bytes, 1, LARGEST, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error) return fault_set(f, AMGSCALE_BAD_INPUT, "cannot read %s: %s", path, strerror(error));
    if (!strncmp(bytes, "\xff\xfe", 2) || !strncmp(bytes, "\xfe\xff", 2))
        return fault_set(f, AMGSCALE_BAD_INPUT, "%s is UTF-16; save it as UTF-8", path);
    if (size == LARGEST || strlen(bytes) != size)
        return fault_set(f, AMGSCALE_BAD_INPUT, "%s is neither a text file of options nor a record", path);
    return true;
}

bool options_read_file(options *o, const char *path, fault *f) {
    list text = {0}, seen = {0};
    for (const option *entry = option_table; entry->name; entry++) LIST_ADD(&seen, bool) = false;
    bool ok = read_whole(path, &text, f);
    char *line = text.items;
    if (ok && !strncmp(line, "\xef\xbb\xbf", 3)) line += 3;
    for (int number = 1; ok && *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + !strncmp(end, "\r\n", 2);
        *end = '\0';
        fault inner = {0};
        if (!read_line(o, line, seen.items, &inner))
            ok = fault_set(f, inner.status, "%s, line %d: %s", path, number, inner.text);
        line = next;
    }
    list_free(&text);
    list_free(&seen);
    return ok;
}
