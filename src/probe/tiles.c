/* Our sliced product, against the same with the matrix staged in shared memory. */
#include "probe/experiments.h"
#include "probe/products.h"
#include "probe/verdict.h"

static const char OURS[] = "no tiles";
static const char *const TILED[] = {"tiles by plain loads", "tiles by asynchronous copies"};

static void measure_tiled(bench *b, const linear_operator *op, const product_sample *sample,
                          bool asynchronous) {
    backend *gpu = &b->device->backend;
    kernel_launcher *const *usual = gpu->kernels, *tiled[KERNEL_COUNT];
    memcpy(tiled, usual, sizeof tiled);
    gpu->experiments->use_tiles(tiled, asynchronous);
    gpu->kernels = tiled;
    measure_own_product(b, in_precision(TILED[asynchronous], op->precision).text, op, sample);
    gpu->kernels = usual;
}

static void measure_level(bench *b, comm *c, const level_view *view, void *context) {
    (void)context;
    device *d = b->device;
    scaled_level level = scaled_level_create(c, view->a);
    bench_item(b, level_item(view), view->a->rows.entries);
    for (amg_precision precision = FP64; precision <= FP32 && level.layout.format == FORMAT_SLICES;
         precision++) {
        linear_operator op = operator_create_unit(d, &level.layout, level.scale, false, precision);
        bench_new_baseline(b);
        measure_own_product(b, in_precision(OURS, precision).text, &op, &level.sample);
        measure_tiled(b, &op, &level.sample, false);
        measure_tiled(b, &op, &level.sample, true);
        operator_free(d, &op);
    }
    scaled_level_free(d, &level);
}

static void judge(bench *b) {
    size_t count = 0;
    const measurement *finest = bench_rows(b, &count);
    if (!count) verdict_say(b, "no level of this problem is stored in slices; try a larger one.");
    for (amg_precision precision = FP64; count && precision <= FP32; precision++) {
        const measurement *ours = verdict_row(b, finest->item, in_precision(OURS, precision).text);
        const measurement *tiled = verdict_row(b, finest->item, in_precision(TILED[true], precision).text);
        verdict_say(b, "in %s precision, %s: on %s it is %s our product, and %s sliced levels.",
                    precision_word(precision), is_faster(tiled, ours) ? "yes" : "no", finest->item,
                    speed_against(tiled, ours).text, verdict_tally(b, tiled->variant, ours->variant).text);
    }
}

void measure_tiles(bench *b) {
    bench_begin(b, "tiles",
                "Does staging tiles in shared memory with asynchronous copies speed up our product?",
                "entries", "");
    visit_levels(b, b->alone, measure_level, NULL);
    bench_end(b, judge);
}
