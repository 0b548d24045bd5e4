/* Graphs as lists of launches. As on a GPU, the arguments are those of the time of recording. */
#include "backend/emulated/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    kernel_id kernel;
    launch how;
    void *args;
} node;

struct emulated_graph {
    list nodes;
    const bool *go_on;
};

void emulated_record(emulator *e, kernel_id kernel, const launch *how, const void *args, size_t bytes) {
    LIST_ADD(&e->recording->nodes, node) = (node){kernel, *how, memcpy(host_alloc(bytes, 1), args, bytes)};
}

static void graph_begin(void *state, bool loops) {
    (void)loops;
    ((emulator *)state)->recording = HOST_NEW(struct emulated_graph, 1);
}

static void *graph_end(void *state, const bool *go_on) {
    emulator *e = state;
    struct emulated_graph *g = e->recording;
    e->recording = NULL;
    g->go_on = go_on;
    return g;
}

static void graph_run(void *state, void *graph) {
    const struct emulated_graph *g = graph;
    const node *nodes = g->nodes.items;
    emulated_lend(state, true);
    do {
        for (size_t i = 0; i < g->nodes.count; i++)
            emulated_run(state, nodes[i].kernel, &nodes[i].how, nodes[i].args);
        if (g->go_on) emulated_note(state, TRACE_LAUNCH, 0); /* on a GPU, a kernel reads the flag */
    } while (g->go_on && *g->go_on);
    emulated_lend(state, false);
}

static void graph_free(void *graph) {
    struct emulated_graph *g = graph;
    for (size_t i = 0; i < g->nodes.count; i++) free(((node *)g->nodes.items)[i].args);
    list_free(&g->nodes);
    free(g);
}

void emulated_add_graphs(backend *b) {
    b->graphs_loop = true;
    b->graph_begin = graph_begin, b->graph_end = graph_end;
    b->graph_run = graph_run, b->graph_free = graph_free;
}
