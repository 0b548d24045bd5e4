#include "backend/pool.h"

#include <string.h>

/* To AddressSanitizer a chunk is one array, unless it is told which parts are in use. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

enum { ALIGNMENT = 256 };

typedef struct {
    char *address, *chunk;
    size_t bytes;
    bool used;
} piece;

static piece *piece_at(const pool *p, size_t i) { return (piece *)p->pieces.items + i; }

static bool joins_next(const pool *p, size_t i) {
    return i + 1 < p->pieces.count && piece_at(p, i)->chunk == piece_at(p, i + 1)->chunk;
}

static void remove_piece(pool *p, size_t i) {
    memmove(piece_at(p, i), piece_at(p, i + 1), (--p->pieces.count - i) * sizeof(piece));
}

void pool_trim(pool *p) {
    for (size_t i = p->pieces.count; i-- > 0;) {
        piece whole = *piece_at(p, i);
        if (whole.used || whole.address != whole.chunk || joins_next(p, i)) continue;
        ASAN_UNPOISON_MEMORY_REGION(whole.chunk, whole.bytes);
        p->source->release(p->source->state, whole.chunk, whole.bytes);
        p->reserved -= whole.bytes;
        remove_piece(p, i);
    }
}

static bool add_chunk(pool *p, size_t bytes) {
    char *chunk = bytes <= p->limit - p->reserved ? p->source->allocate(p->source->state, bytes) : NULL;
    if (!chunk) return false;
    ASAN_POISON_MEMORY_REGION(chunk, bytes);
    LIST_ADD(&p->pieces, piece) = (piece){chunk, chunk, bytes, false};
    p->chunks_taken++;
    p->reserved += bytes;
    p->peak_reserved = AMG_MAX(p->peak_reserved, p->reserved);
    return true;
}

/* The smallest free piece that is large enough, or the count of pieces. */
static size_t best_fit(const pool *p, size_t bytes) {
    size_t best = p->pieces.count;
    for (size_t i = 0; i < p->pieces.count; i++) {
        const piece *candidate = piece_at(p, i);
        if (candidate->used || candidate->bytes < bytes) continue;
        if (best == p->pieces.count || candidate->bytes < piece_at(p, best)->bytes) best = i;
    }
    return best;
}

void *pool_take(pool *p, size_t bytes) {
    const size_t asked = bytes;
    if (p->chunk_bytes) bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t i = best_fit(p, bytes);
    if (i == p->pieces.count) {
        if (!add_chunk(p, AMG_MAX(bytes, p->chunk_bytes))) {
            pool_trim(p);
            if (!add_chunk(p, bytes)) return NULL;
        }
        i = p->pieces.count - 1;
    }
    piece found = *piece_at(p, i);
    if (found.bytes > bytes) {
        list_extend(&p->pieces, 1, sizeof(piece));
        memmove(piece_at(p, i + 2), piece_at(p, i + 1), (p->pieces.count - i - 2) * sizeof(piece));
        *piece_at(p, i + 1) = (piece){found.address + bytes, found.chunk, found.bytes - bytes, false};
    }
    *piece_at(p, i) = (piece){found.address, found.chunk, bytes, true};
    p->used += bytes;
    p->peak_used = AMG_MAX(p->peak_used, p->used);
    ASAN_UNPOISON_MEMORY_REGION(found.address, asked);
    return found.address;
}

static void merge_with_next(pool *p, size_t i) {
    if (!joins_next(p, i) || piece_at(p, i)->used || piece_at(p, i + 1)->used) return;
    piece_at(p, i)->bytes += piece_at(p, i + 1)->bytes;
    remove_piece(p, i + 1);
}

void pool_give_back(pool *p, void *memory) {
    size_t i = 0;
    while (i < p->pieces.count && piece_at(p, i)->address != memory) i++;
    if (i == p->pieces.count || !piece_at(p, i)->used)
        fault_abort("internal error: freed what is not allocated");
    piece_at(p, i)->used = false;
    ASAN_POISON_MEMORY_REGION(memory, piece_at(p, i)->bytes);
    p->used -= piece_at(p, i)->bytes;
    merge_with_next(p, i);
    if (i) merge_with_next(p, i - 1);
    if (!p->chunk_bytes) pool_trim(p);
}
