// Work that is recorded once and run many times, or until the device says stop.
#include "backend/cuda/state.cuh"

namespace {

#if CUDART_VERSION >= 12040
bool has_loops() {
    int driver = 0;
    return cudaDriverGetVersion(&driver) == cudaSuccess && driver >= 12040;
}

__global__ void decide_loop(cudaGraphConditionalHandle condition, const bool *go_on) {
    cudaGraphSetConditional(condition, *go_on);
}

// The graph is one WHILE node, whose body is captured. The condition starts as true at each run.
void begin_loop(cuda_state &s) {
    cudaGraphConditionalHandle condition = 0;
    check(cudaGraphCreate(&s.loop, 0), "cudaGraphCreate");
    check(cudaGraphConditionalHandleCreate(&condition, s.loop, 1, cudaGraphCondAssignDefault),
          "a graph's condition");
    s.loop_condition = condition;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    loop.conditional.handle = condition;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
    check(cudaGraphAddNode(&node, s.loop, nullptr, nullptr, 0, &loop), "cudaGraphAddNode");
#else
    check(cudaGraphAddNode(&node, s.loop, nullptr, 0, &loop), "cudaGraphAddNode");
#endif
    check(cudaStreamBeginCaptureToGraph(s.stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                        cudaStreamCaptureModeThreadLocal),
          "graph capture");
}

void end_loop(cuda_state &s, const bool *go_on) {
    decide_loop<<<1, 1, 0, s.stream>>>(s.loop_condition, go_on);
}
#else
bool has_loops() { return false; }
void begin_loop(cuda_state &) {}
void end_loop(cuda_state &, const bool *) {}
#endif

void graph_begin(void *state, bool loops) {
    cuda_state &s = state_of(state);
    if (loops)
        begin_loop(s);
    else
        check(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeThreadLocal), "graph capture");
}

void *graph_end(void *state, const bool *go_on) {
    cuda_state &s = state_of(state);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    if (go_on) end_loop(s, go_on);
    check(cudaStreamEndCapture(s.stream, &graph), "graph capture");
    if (go_on) graph = s.loop; // which owns the captured body
    check(cudaGraphInstantiateWithFlags(&runnable, graph, 0), "cudaGraphInstantiate");
    check(cudaGraphDestroy(graph), "cudaGraphDestroy");
    return runnable;
}

void graph_run(void *state, void *graph) {
    check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), state_of(state).stream), "cudaGraphLaunch");
}

void graph_free(void *graph) {
    check(cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)), "cudaGraphExecDestroy");
}

} // namespace

void cuda_add_graphs(backend *b) {
    b->graphs_loop = has_loops();
    b->graph_begin = graph_begin, b->graph_end = graph_end;
    b->graph_run = graph_run, b->graph_free = graph_free;
}
