/* What a back end provides. Only device.c calls these, and it does the counting.
 * Work is issued in order on one queue, and may still be running when a call returns. */
#ifndef AMG_BACKEND_BACKEND_H
#define AMG_BACKEND_BACKEND_H

#include "base/fault.h"

#include "kernels/list.h"
#include "kernels/team.h"

/* Items first, ..., first + count - 1 of a kernel. */
typedef struct {
    amg_local count, first;
    int width;            /* lanes of a team */
    size_t scratch_bytes; /* of each team; a multiple of 8 */
    void *scratch;        /* device memory for all teams, if scratch_bytes exceeds the fast memory */
    int sum_count;        /* the kernel's first sums go to `sums`, added up in a fixed order */
    double *sums;
    bool add;          /* add to what `sums` holds */
    bool more_follows; /* the next launch with sums adds to these, and nothing reads them before */
} launch;

/* Returns how many kernels it started. */
typedef int kernel_launcher(void *state, const launch *how, const void *args);

typedef enum { TO_DEVICE, TO_HOST, ON_DEVICE } copy_direction;

/* What a driver saw: a copy in one of the directions above, or one of these. */
enum { TRACE_LAUNCH = ON_DEVICE + 1, TRACE_ALLOCATION };
enum { MARK_UNKNOWN = -1, MARK_OTHER_THREAD = -2 };

typedef struct {
    int kind;
    int mark; /* of the call that issued it */
    int64_t bytes;
    bool foreign; /* a library's kernel in a graph of ours */
} trace_event;

typedef struct {
    int (*mark)(void *context); /* asked in each call into the driver, for a number that is not negative */
    void (*tell)(void *context, trace_event event);
    void *context;
} trace_listener;

/* A matrix in compressed rows, for a vendor's sparse library. */
typedef struct {
    amg_local rows, columns, entries;
    amg_local *start, *column;
    void *value;
    amg_precision precision;
    bool transposed; /* products are with its transpose */
    bool any_order;  /* sums need not repeat bit for bit */
} library_matrix;

/* Independent systems L L^T y = b in fp64. Each vector has the rows of one system after those of another. */
typedef struct {
    int count;
    const library_matrix *l; /* host */
    double *b, *between, *y; /* y may be b */
} library_systems;

typedef enum { ON_ONE_STREAM, ON_STREAMS, WITH_A_HANDLE_A_STREAM, WITH_A_HANDLE_A_CALL } library_launch;

/* What some work becomes when it is recorded as a graph. */
typedef struct {
    bool recorded;   /* not if it waits for the device, or allocates other than in the queue's order */
    bool fits_loop;  /* a graph that loops can hold it */
    int allocations; /* of device memory */
} work_census;

typedef struct {
    char name[256], uuid[48], pci[24]; /* the last two are empty without a GPU; an AMD one may have no UUID */
    char runtime[32], driver[32];
    size_t total_bytes;
} device_identity;

/* By this, another process of the node reaches shared memory. */
typedef struct {
    char bytes[64];
} shared_name;

/* What a back end provides if its kernels can wait for the host, through pinned memory, and for other ranks.
 */
typedef struct {
    /* Whether the queue has run out of work, or has failed. Any thread may ask. */
    bool (*is_idle)(void *state);

    /* Zeroed device memory for the other ranks of the node. These return NULL with a fault. */
    void *(*share)(size_t bytes, shared_name *name, fault *why);
    void *(*reach)(const shared_name *name, size_t bytes, fault *why);
    /* The owner passes the name, and comes last. */
    void (*unshare)(void *memory, size_t bytes, const shared_name *own);

    bool only_on_request;     /* they have never run on such a GPU, so only --transport peer uses them */
    bool side_by_side;        /* ranks that share the device run at the same time, as under MPS */
    bool sees_network_writes; /* a running graph reads what MPI has received into device memory */
    int lanes;                /* the most of a block */
    amg_local block_items;    /* the most that a single block should move */
    size_t mailbox_bytes;     /* for all peers together */
} backend_links;

typedef struct {
    const char *name;
    bool is_gpu;
    gpu_runtime runtime;    /* whose buffers MPI would get */
    bool separate_memory;   /* the host reaches device memory by copies only */
    bool needs_many_rows;   /* to keep it busy: it runs many thousands at a time */
    bool reads_pages;       /* of kernels/slices.h, which the CPU's own products do not */
    int warp;               /* the widest team */
    amg_local overlap_from; /* the fewest entries of a product that is worth running beside its exchange */
    size_t fast_scratch;    /* the most scratch bytes of a team in fast memory */
    size_t chunk_bytes;     /* the least that is worth asking of `allocate`; 0 if allocating is cheap */
    size_t available_bytes; /* if `allocate` would promise more than there is; else SIZE_MAX */
    size_t free_bytes;      /* of a GPU, when it was opened */
    int gpu_number;         /* in this process */
    device_identity identity;
    const char *unfit_for_mpi; /* optional: why a GPU-aware MPI may fail on this memory */

    void *state;
    void (*close)(void *state);
    kernel_launcher *const *kernels;

    /* These return NULL when there is no memory. */
    void *(*allocate)(void *state, size_t bytes);
    void (*release)(void *state, void *memory, size_t bytes);
    void *(*allocate_pinned)(size_t bytes);
    void (*release_pinned)(void *memory);

    void (*copy)(void *state, void *to, const void *from, size_t bytes, copy_direction direction);
    void (*fill)(void *state, void *memory, int byte, size_t bytes);

    /* Without `work`, these two only return the bytes of it that they need. */
    /* Exclusive sums in place, which stop at INT32_MAX. */
    size_t (*scan)(void *state, amg_local *values, amg_local count, void *work);
    /* Sorts keys that have no bits from `end_bit` on, and whose bits below `first_bit` are in order already.
     * `from` is left as it is. */
    size_t (*sort)(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit,
                   int end_bit, void *work);

    /* Optional: a back end without them has finished its work when a call returns. */
    void (*wait)(void *state);
    void (*wait_for_others)(void *state); /* also for what other libraries have issued */
    void (*mark)(void *state);
    void (*wait_for_mark)(void *state);
    void (*stamp)(void *state, int index); /* below BACKEND_STAMPS */
    double (*seconds_between)(void *state, int earlier, int later);

    /* Optional: makes the queue's later work follow what an application has issued to its own stream. */
    void (*follow_stream)(void *state, void *stream);

    /* Optional: whether an application's array can be read as device memory, or else as host memory. */
    bool (*lies_in)(void *state, const void *array, bool device_memory);

    /* Optional: brackets the time in which MPI holds device buffers. */
    void (*lend)(void *state, bool lent);

    /* Optional: work issued between these two is recorded, not run. A graph that loops runs that work once,
     * and again for as long as it leaves `*go_on` (device; otherwise NULL) true. */
    bool graphs_loop;
    void (*graph_begin)(void *state, bool loops);
    void *(*graph_end)(void *state, const bool *go_on);
    void (*graph_run)(void *state, void *graph);
    void (*graph_free)(void *graph);
    /* Optional: calls `issue`, but runs none of its work. */
    work_census (*census)(void *state, void (*issue)(void *context), void *context);

    /* Optional: the driver's own account of this process's work between the last two.
     * The first gets its tools ready. */
    bool (*trace_load)(fault *why);
    bool (*trace_begin)(void *state, trace_listener listener, fault *why);
    bool (*trace_end)(void *state, fault *why);

    /* Optional: y = A x by a vendor's library. `work` has the size that `library_plan` gave. */
    void *(*library_plan)(void *state, const library_matrix *a, void *x, void *y, size_t *work_bytes);
    void (*library_prepare)(void *state, void *plan, void *work);
    void (*library_multiply)(void *state, void *plan, const void *x, void *work);
    void (*library_free)(void *plan);

    /* Optional: triangular solves by a vendor's library, in the same steps. Preparing analyses the triangles.
     * Solves on other streams follow the queue's earlier work, and its later work follows them. */
    void *(*triangles_plan)(void *state, const library_systems *systems, size_t *work_bytes);
    void (*triangles_prepare)(void *state, void *plan, void *work);
    void (*triangles_solve)(void *state, void *plan, library_launch how);
    void (*triangles_free)(void *plan);

    backend_links links; /* optional */

    const struct backend_experiments *experiments; /* optional */
} backend;

enum { BACKEND_STAMPS = 2048 };

/* On a GPU, overlapping takes two or three more launches, which cost as much as a product of this size. */
enum { GPU_OVERLAP_FROM = 4000000 };

/* Where this process stands among the ranks of its node. */
typedef struct {
    int rank, ranks;
} node_place;

/* Fills `b` for one of the choices of --backend other than auto, or says why that cannot be done.
 * A GPU that this thread uses already is kept. Otherwise `place` chooses one. */
bool backend_open(backend *b, int kind, node_place place, fault *why);

/* Ends what cannot start twice in a process. No back end may be opened after it. */
void backend_finish(void);

bool backend_is_built(int kind);

/* Whether it works in the host's own memory. A Kokkos that is not built is taken to be for a GPU. */
bool backend_runs_on_host(int kind);

/* The one that --backend auto tries: cuda or hip, or Kokkos where only that reaches a GPU. If the build has
 * no back end for GPUs it is cuda, and backend_list_gpus() says so. */
int backend_for_gpus(void);

/* Whose GPUs it uses. For the others, and for auto, whose the build is for. */
gpu_runtime backend_runtime(int kind);

/* With its default execution space; empty if it is not built. */
const char *backend_kokkos_version(void);

/* The GPUs that backend_for_gpus() can see. Describes the first `room`, and opens none. */
int backend_list_gpus(device_identity *gpus, int room, fault *why);

/* Nested NVTX or ROCTx ranges, for every back end of a build with CUDA or HIP. Call the last two only if a
 * tool listens. */
bool backend_ranges_are_heard(void);
void backend_range_push(const char *name);
void backend_range_pop(void);

/* Picks this rank's GPU, if there is one. Some MPIs choose their network card by it, in MPI_Init. */
void backend_choose_gpu_early(int node_rank);

#endif
