/* Holds the readers' numbers against strtod(), bit for bit. */
#include "problem/decimal.h"

#include "target.h"

#include <math.h>

static void compare(char *text) {
    double ours = 0;
    const char *end = decimal_read(text, &ours);
    if (!end) return;
    /* As C spells it. */
    list spelled = {0};
    for (const char *c = text; c < end; c++) {
        const bool lacks_letter = c > text && (*c == '+' || *c == '-') && c[-1] <= '9';
        text_append(&spelled, lacks_letter ? "e%c" : "%c", *c == 'd' || *c == 'D' ? 'e' : *c);
    }
    char *rest = NULL;
    const double theirs = strtod(text_of(&spelled), &rest);
    REQUIRE(!*rest && ours == theirs && !signbit(ours) == !signbit(theirs));
    list_free(&spelled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_holding(data, size), *rest = text;
    for (char *word; (word = strsep(&rest, "\n"));) compare(word);
    free(text);
    return 0;
}
