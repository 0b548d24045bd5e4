// Kokkos's life, memory, copies and waits.
#include "backend/kokkos/space.hpp"

extern "C" {
#include "backend/cpu/cpu.h"
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define AMG_KOKKOS_GPU
#include "backend/gpu/sharing.cuh"
#endif

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>

namespace {

#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using pinned_memory = Kokkos::SharedHostPinnedSpace;
#else
using pinned_memory = Kokkos::HostSpace;
#endif

int open_backends = 0;
bool ours_to_finalise = false;

template <class Memory> void *allocate_in(const char *label, size_t bytes) {
    try {
        return Kokkos::kokkos_malloc<Memory>(label, bytes);
    } catch (const std::exception &) {
        return nullptr;
    }
}

void wait(void *) { space().fence(); }

void wait_for_others(void *) { Kokkos::fence(); }

void *allocate(void *, size_t bytes) { return allocate_in<memory>("amgscale::pool", bytes); }

void release(void *state, void *address, size_t) {
    wait(state);
    Kokkos::kokkos_free<memory>(address);
}

#ifdef KOKKOS_ENABLE_HIP
// Kokkos asks for memory that is not coherent, in which a running kernel would miss the host's flags.
void *allocate_pinned(size_t bytes) {
    void *address = nullptr;
    return went_well(vendor_allocate_pinned(&address, bytes)) ? address : nullptr;
}

void release_pinned(void *address) { check(vendor_release_pinned(address), "freeing pinned memory"); }
#else
void *allocate_pinned(size_t bytes) { return allocate_in<pinned_memory>("amgscale::pinned", bytes); }

void release_pinned(void *address) { Kokkos::kokkos_free<pinned_memory>(address); }
#endif

template <class To, class From> void copy_between(void *to, const void *from, size_t bytes) {
    Kokkos::deep_copy(space(), array<char, To>(static_cast<char *>(to), bytes),
                      array<const char, From>(static_cast<const char *>(from), bytes));
}

void copy(void *, void *to, const void *from, size_t bytes, copy_direction direction) {
    if (direction == TO_DEVICE) copy_between<memory, Kokkos::HostSpace>(to, from, bytes);
    if (direction == TO_HOST) copy_between<Kokkos::HostSpace, memory>(to, from, bytes);
    if (direction == ON_DEVICE) copy_between<memory, memory>(to, from, bytes);
}

void fill(void *, void *address, int byte, size_t bytes) {
    Kokkos::deep_copy(space(), array<char>(static_cast<char *>(address), bytes), static_cast<char>(byte));
}

// Kokkos has no events, so the host waits and reads its own clock.
void stamp(void *state, int index) {
    wait(state);
    state_of(state).stamps[index] = state_of(state).clock.seconds();
}

double seconds_between(void *state, int earlier, int later) {
    return state_of(state).stamps[later] - state_of(state).stamps[earlier];
}

#ifdef AMG_KOKKOS_GRAPHS
void add_graphs(backend *b) {
    b->graph_begin = [](void *state, bool) { state_of(state).graph = new recording(); };
    b->graph_end = [](void *state, const bool *) -> void * {
        state_of(state).graph->graph.instantiate();
        return std::exchange(state_of(state).graph, nullptr);
    };
    b->graph_run = [](void *, void *graph) { static_cast<recording *>(graph)->graph.submit(); };
    b->graph_free = [](void *graph) { delete static_cast<recording *>(graph); };
}
#else
void add_graphs(backend *) {}
#endif

// Kokkos throws from functions that may not, as when it has no code for the GPU.
void report_failed_start() {
    try {
        if (std::current_exception()) throw;
    } catch (const std::exception &error) {
        fault_abort("Kokkos cannot start: %s", error.what());
    }
    fault_abort("Kokkos cannot start");
}

void initialise([[maybe_unused]] node_place place) {
    const std::terminate_handler usual = std::set_terminate(report_failed_start);
#if KOKKOS_VERSION >= 40300
    Kokkos::InitializationSettings settings;
    if (Kokkos::num_devices() > 0) settings.set_device_id(place.rank % Kokkos::num_devices());
    Kokkos::initialize(settings);
#else
    Kokkos::initialize();
#endif
    std::set_terminate(usual);
    ours_to_finalise = true;
}

void close_state(void *state) {
    if (state_of(state).partials) release(state, state_of(state).partials, 0);
    delete &state_of(state);
    open_backends--;
}

#ifdef AMG_KOKKOS_GPU
#ifdef KOKKOS_ENABLE_CUDA
int gpu_of_space() { return space().cuda_device(); }
gpu_stream stream_of_space() { return space().cuda_stream(); }
#else
int gpu_of_space() { return space().hip_device(); }
gpu_stream stream_of_space() { return space().hip_stream(); }
#endif

// Kokkos does not say how much memory is free.
void describe_space(backend *b) {
    b->gpu_number = gpu_of_space();
    describe_gpu(b->gpu_number, &b->identity);
    b->free_bytes = b->identity.total_bytes;
    b->is_gpu = b->separate_memory = b->needs_many_rows = b->reads_pages = true;
    b->warp = team_policy::vector_length_max();
    b->overlap_from = GPU_OVERLAP_FROM;
    b->chunk_bytes = 64 << 20;
    b->available_bytes = SIZE_MAX;
    // The queue is emptied at the mark, so work issued after it still overlaps the messages.
    b->mark = wait;
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
    b->links = gpu_sharing::describe(b->gpu_number, [](void *) { return stream_is_idle(stream_of_space()); });
    b->links.lanes = most_block_lanes;
#endif
#if (defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC)) ||                        \
    (defined(KOKKOS_ENABLE_HIP) && defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC))
    b->unfit_for_mpi =
        "this Kokkos allocates with " GPU_PREFIX "MallocAsync, whose memory many MPIs cannot share; "
        "build it with Kokkos_ENABLE_IMPL_" GPU_RUNTIME "_MALLOC_ASYNC=OFF";
#endif
}
#else
void describe_space(backend *) {
    static_assert(!on_gpu, "the default execution space must be CUDA, HIP or one of the host");
}
#endif

// Teams of several threads run a GPU's launches on the host, for tests.
bool choose_host_lanes(backend *b, fault *why) {
    const char *lanes = getenv("AMGSCALE_KOKKOS_LANES");
    const long warp = lanes ? strtol(lanes, nullptr, 10) : 1,
               most = AMG_MIN(space().concurrency(), widest_warp);
    if (warp < 1 || warp > most || (warp & (warp - 1)))
        return fault_set(why, AMGSCALE_BAD_INPUT,
                         "AMGSCALE_KOKKOS_LANES must be a power of two up to Kokkos's %ld threads", most);
    b->warp = static_cast<int>(warp);
    return true;
}

} // namespace

const char *kokkos_version() {
    static char text[48];
    snprintf(text, sizeof text, "%d.%d.%02d (%s)", KOKKOS_VERSION / 10000, KOKKOS_VERSION / 100 % 100,
             KOKKOS_VERSION % 100, space::name());
    return text;
}

bool kokkos_runs_on_host() { return !on_gpu; }

#ifdef AMG_KOKKOS_GPU
gpu_runtime kokkos_runtime() { return vendor_runtime; }

int kokkos_list_gpus(device_identity *gpus, int room, fault *why) { return list_gpus(gpus, room, why); }
#else
gpu_runtime kokkos_runtime() { return GPU_CUDA; }

int kokkos_list_gpus(device_identity *, int, fault *) { return 0; }
#endif

void kokkos_finish() {
    if (ours_to_finalise && !open_backends && Kokkos::is_initialized()) Kokkos::finalize();
}

bool kokkos_open(backend *b, node_place place, fault *why) {
    if (on_gpu && !kokkos_list_gpus(nullptr, 0, why)) return false; // or Kokkos would end the process
    if (!Kokkos::is_initialized()) initialise(place);
    open_backends++;
    cpu_open(b, place); // for the processor's name and this rank's share of the host's memory
    describe_space(b);

    auto *s = new kokkos_state();
    s->partials = static_cast<double *>(allocate(s, sizeof(double) * AMG_SUMS * most_partials));
    if (!s->partials) fault_set(why, AMGSCALE_MACHINE, "Kokkos has no memory left on %s", b->identity.name);
    if (!s->partials || (!on_gpu && !choose_host_lanes(b, why))) {
        close_state(s);
        return false;
    }

    s->warp = b->warp;

    b->name = "kokkos";
    b->fast_scratch = fast_scratch;
    b->state = s;
    b->close = close_state;
    b->kernels = kokkos_kernels();
    b->allocate = allocate;
    b->release = release;
    b->allocate_pinned = allocate_pinned;
    b->release_pinned = release_pinned;
    b->copy = copy;
    b->fill = fill;
    b->scan = kokkos_scan;
    b->sort = kokkos_sort;
    b->wait = wait;
    b->wait_for_others = wait_for_others;
    b->stamp = stamp;
    b->seconds_between = seconds_between;
    add_graphs(b);
    return true;
}
