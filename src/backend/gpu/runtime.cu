// Devices, memory, copies and events.
#include "backend/gpu/sharing.cuh"
#include "backend/gpu/state.cuh"

namespace {

int gpu_in_use(int otherwise) {
    int gpu = 0;
    return vendor_gpu_is_chosen() && went_well(GPU(GetDevice)(&gpu)) ? gpu : otherwise;
}

void *unless_out_of_memory(gpu_error error, void *memory, const char *what) {
    if (error != GPU(ErrorMemoryAllocation)) check(error, what);
    return went_well(error) ? memory : nullptr;
}

void *allocate(void *, size_t bytes) {
    void *memory = nullptr;
    gpu_error error = GPU(Malloc)(&memory, bytes);
    return unless_out_of_memory(error, memory, GPU_PREFIX "Malloc");
}

void *allocate_pinned(size_t bytes) {
    void *memory = nullptr;
    gpu_error error = vendor_allocate_pinned(&memory, bytes);
    return unless_out_of_memory(error, memory, "allocating pinned memory");
}

void wait(void *state) { check(GPU(StreamSynchronize)(state_of(state).stream), "a kernel or copy"); }

bool is_idle(void *state) { return stream_is_idle(state_of(state).stream); }

void wait_for_others(void *) { check(GPU(DeviceSynchronize)(), "another library's kernel or copy"); }

void release(void *state, void *memory, size_t) {
    wait(state);
    GPU_CALL(Free, memory);
}

void release_pinned(void *memory) { check(vendor_release_pinned(memory), "freeing pinned memory"); }

void copy(void *state, void *to, const void *from, size_t bytes, copy_direction direction) {
    GPU(MemcpyKind)
    kind = direction == TO_DEVICE ? GPU(MemcpyHostToDevice)
           : direction == TO_HOST ? GPU(MemcpyDeviceToHost)
                                  : GPU(MemcpyDeviceToDevice);
    GPU_CALL(MemcpyAsync, to, from, bytes, kind, state_of(state).stream);
}

bool lies_in(void *, const void *array, bool device_memory) {
    bool host = false, device = false;
    check(vendor_find_readers(array, &host, &device), GPU_PREFIX "PointerGetAttributes");
    return device_memory ? device : host;
}

void fill(void *state, void *memory, int byte, size_t bytes) {
    GPU_CALL(MemsetAsync, memory, byte, bytes, state_of(state).stream);
}

void mark(void *state) { GPU_CALL(EventRecord, state_of(state).mark, state_of(state).stream); }

void wait_for_mark(void *state) { check(GPU(EventSynchronize)(state_of(state).mark), "a kernel or copy"); }

void stamp(void *state, int index) {
    GPU_CALL(EventRecord, state_of(state).stamps[index], state_of(state).stream);
}

double seconds_between(void *state, int earlier, int later) {
    float milliseconds = 0;
    const gpu_event *stamps = state_of(state).stamps;
    GPU_CALL(EventElapsedTime, &milliseconds, stamps[earlier], stamps[later]);
    return 1e-3 * milliseconds;
}

// The GPU is not reset: MPI_Finalize still needs the context.
void close_state(void *state) {
    gpu_state &s = state_of(state);
    vendor_close_parts(s);
    gpu_close_sides(s);
    release(state, s.partials, 0);
    for (gpu_event event : s.stamps) GPU_CALL(EventDestroy, event);
    GPU_CALL(EventDestroy, s.mark);
    GPU_CALL(StreamDestroy, s.stream);
    delete &s;
}

} // namespace

int gpu_list(device_identity *gpus, int room, fault *why) { return list_gpus(gpus, room, why); }

void gpu_choose_early(int node_rank) {
    fault unused = {};
    const int count = count_gpus(&unused);
    if (count) went_well(GPU(SetDevice)(node_rank % count)); // gpu_open() reports a failure
}

bool gpu_open(backend *b, node_place place, fault *why) {
    const int count = count_gpus(why);
    if (!count) return false;
    const int gpu = gpu_in_use(place.rank % count), warp = describe_gpu(gpu, &b->identity);
    double *partials = nullptr;
    GPU(FuncAttributes) attributes;
    gpu_error error = GPU(SetDevice)(gpu);
    if (error == GPU(Success)) error = GPU(FuncGetAttributes)(&attributes, gpu_any_kernel());
    if (error == GPU(Success)) error = GPU(Malloc)(&partials, sizeof(double) * AMG_SUMS * partial_stride);
    if (!went_well(error))
        return fault_set(why, AMGSCALE_MACHINE, "GPU %d (%s) cannot be used: %s%s", gpu, b->identity.name,
                         GPU(GetErrorString)(error),
                         vendor_lacks_code(error) ? "; set CMAKE_" GPU_RUNTIME "_ARCHITECTURES for it" : "");

    gpu_state *s = new gpu_state();
    s->warp = warp;
    s->partials = partials;
    GPU_CALL(StreamCreateWithFlags, &s->stream, GPU(StreamNonBlocking));
    GPU_CALL(EventCreateWithFlags, &s->mark, GPU(EventDisableTiming));
    for (gpu_event &event : s->stamps) GPU_CALL(EventCreate, &event);

    b->name = GPU_PREFIX;
    b->is_gpu = b->separate_memory = b->needs_many_rows = b->reads_pages = true;
    b->gpu_number = gpu;
    b->warp = warp;
    b->overlap_from = GPU_OVERLAP_FROM;
    b->fast_scratch = 24 << 10;
    b->chunk_bytes = 64 << 20;
    b->available_bytes = SIZE_MAX;
    GPU_CALL(MemGetInfo, &b->free_bytes, &b->identity.total_bytes);
    b->state = s;
    b->close = close_state;
    b->kernels = gpu_kernels();
    b->allocate = allocate;
    b->release = release;
    b->allocate_pinned = allocate_pinned;
    b->release_pinned = release_pinned;
    b->copy = copy;
    b->fill = fill;
    b->lies_in = lies_in;
    b->scan = gpu_scan;
    b->sort = gpu_sort;
    b->wait = wait;
    b->wait_for_others = wait_for_others;
    b->mark = mark;
    b->wait_for_mark = wait_for_mark;
    b->stamp = stamp;
    b->seconds_between = seconds_between;
    b->links = gpu_sharing::describe(gpu, is_idle);
    gpu_add_graphs(b);
    vendor_add_parts(b);
    return true;
}
