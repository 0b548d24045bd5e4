#include "backend/cpu/cpu.h"

#include "backend/cpu/tuned.h"
#include "base/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Large arrays are mapped, so that freeing one returns it to the system, and ask for huge pages. */
enum { LARGE = 4 << 20 };

static void *allocate(void *state, size_t bytes) {
    (void)state;
    if (bytes < LARGE) return malloc(bytes);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void release(void *state, void *memory, size_t bytes) {
    (void)state;
    if (bytes < LARGE)
        free(memory);
    else
        munmap(memory, bytes);
}

static void copy(void *state, void *to, const void *from, size_t bytes, copy_direction direction) {
    (void)state;
    (void)direction;
    memcpy(to, from, bytes);
}

static void fill(void *state, void *memory, int byte, size_t bytes) {
    (void)state;
    memset(memory, byte, bytes);
}

size_t cpu_scan(void *state, amg_local *values, amg_local count, void *work) {
    (void)state;
    int64_t sum = 0;
    for (amg_local i = 0; work && i < count; i++) {
        amg_local value = values[i];
        values[i] = (amg_local)AMG_MIN(sum, INT32_MAX);
        sum += value;
    }
    return 0;
}

/* A radix sort from the least significant digit. */
size_t cpu_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit, int end_bit,
                void *work) {
    (void)state;
    enum { DIGIT = 11 };
    int passes = (end_bit - first_bit + DIGIT - 1) / DIGIT;
    for (int bit = first_bit; work && bit < end_bit; bit += DIGIT) {
        uint64_t *out = --passes % 2 ? work : to, mask = (1U << AMG_MIN(DIGIT, end_bit - bit)) - 1;
        amg_local next[1 << DIGIT] = {0};
        for (amg_local i = 0; i < count; i++) next[from[i] >> bit & mask]++;
        cpu_scan(NULL, next, 1 << DIGIT, next);
        for (amg_local i = 0; i < count; i++) out[next[from[i] >> bit & mask]++] = from[i];
        from = out;
    }
    return passes > 1 ? (size_t)count * sizeof *to : 0;
}

static void name_processor(char *name, size_t size) {
    if (!host_find_line("/proc/cpuinfo", "model name\t: ", name, size)) snprintf(name, size, "CPU");
}

static kernel_launcher *const *tuned_kernels(void) {
    static kernel_launcher *table[KERNEL_COUNT];
    if (table[0]) return table;
    memcpy(table, cpu_kernels, sizeof table);
    table[KERNEL_slice_product_64] = cpu_slice_product_64;
    table[KERNEL_slice_product_32] = cpu_slice_product_32;
    table[KERNEL_slice_product_16] = cpu_slice_product_16;
    table[KERNEL_row_product_64] = cpu_row_product_64;
    table[KERNEL_row_product_32] = cpu_row_product_32;
    table[KERNEL_row_product_16] = cpu_row_product_16;
    table[KERNEL_slice_product_narrow] = cpu_slice_product_narrow;
    table[KERNEL_row_product_narrow] = cpu_row_product_narrow;
    table[KERNEL_slice_product_wide] = cpu_slice_product_wide;
    table[KERNEL_row_product_wide] = cpu_row_product_wide;
    table[KERNEL_product_count] = cpu_product_count;
    table[KERNEL_product_fill] = cpu_product_fill;
    return table;
}

bool cpu_open(backend *b, node_place place) {
    /* Linux promises memory that it does not have and later kills the process, so keep to a fair share. */
    size_t available = host_available_bytes();
    *b = (backend){.name = "cpu",
                   .runtime = b->runtime,
                   .warp = 1,
                   .fast_scratch = CPU_FAST_SCRATCH,
                   .chunk_bytes = 8 << 20, /* fresh pages cost more than most steps of set-up */
                   .available_bytes = available == SIZE_MAX ? SIZE_MAX : available / (size_t)place.ranks,
                   .kernels = tuned_kernels(),
                   .allocate = allocate,
                   .release = release,
                   .allocate_pinned = malloc,
                   .release_pinned = free,
                   .copy = copy,
                   .fill = fill,
                   .scan = cpu_scan,
                   .sort = cpu_sort};
    name_processor(b->identity.name, sizeof b->identity.name);
    return true;
}
