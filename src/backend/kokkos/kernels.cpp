// Launches each kernel of kernels/list.h, with its name as the label for Kokkos Tools.
#include "backend/kokkos/lanes.hpp"
#include "kernels/all.h"

// Tools that see only the types of functors, such as a GPU's profiler, show this namespace.
namespace amgscale {
inline namespace kokkos { // or the linker would take the CUDA back end's templates of the same names

struct sums {
    double of[AMG_SUMS] = {};

    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const sums &other) {
        for (int j = 0; j < AMG_SUMS; j++) of[j] += other.of[j];
    }
#if KOKKOS_VERSION < 30700 // these join volatile values
    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const volatile sums &other) volatile {
        for (int j = 0; j < AMG_SUMS; j++) of[j] = of[j] + other.of[j];
    }
#endif
};

template <class Kernel> struct rows {
    typename Kernel::args k;
    KOKKOS_FORCEINLINE_FUNCTION void operator()(amg_local i) const { Kernel::run(k, i); }
};

template <class Kernel> struct summed_rows {
    using value_type = sums;
    typename Kernel::args k;
    KOKKOS_FORCEINLINE_FUNCTION void operator()(amg_local i, sums &total) const {
        Kernel::run(k, i, total.of);
    }
};

template <class Kernel> struct unsummed_rows {
    typename Kernel::args k;
    KOKKOS_FORCEINLINE_FUNCTION void operator()(amg_local i) const {
        sums unused;
        Kernel::run(k, i, unused.of);
    }
};

struct add_partials {
    using value_type = sums;
    const sums *partials;
    KOKKOS_FORCEINLINE_FUNCTION void operator()(amg_local i, sums &total) const { total += partials[i]; }
};

struct store_sums {
    launch how;
    const double *totals;
    KOKKOS_FORCEINLINE_FUNCTION void operator()(amg_local j) const {
        how.sums[j] = totals[j] + (how.add ? how.sums[j] : 0);
    }
};

// Items [first, end) of a launch, for crews that are all full: a barrier needs every lane.
struct crew_work {
    launch how;
    amg_local first, end;
    int teams, rounds; // of a crew
    size_t stride;     // between the teams' fast scratch
    sums *partials;

    // The lanes' offers, which are later their sums, and then the teams' scratch.
    KOKKOS_INLINE_FUNCTION size_t offer_bytes() const { return sizeof(sums) * teams * how.width; }
    KOKKOS_INLINE_FUNCTION size_t fast_bytes() const { return offer_bytes() + stride * teams; }

    KOKKOS_FORCEINLINE_FUNCTION void leave_sums(const team_policy::member_type &member, const sums &mine,
                                                sums *of_lane) const {
        member.team_barrier();
        of_lane[member.team_rank()] = mine;
        member.team_barrier();
        if (!member.team_rank()) {
            sums total;
            for (int lane = 0; lane < member.team_size(); lane++) total += of_lane[lane];
            partials[member.league_rank()] = total;
        }
        member.team_barrier();
    }
};

template <class Kernel> struct teamed_rows {
    typename Kernel::args k;
    crew_work work;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(const team_policy::member_type &member) const {
        const launch &how = work.how;
        const int team = member.team_rank() / how.width;
        void *fast = member.team_shmem().get_shmem_aligned(work.fast_bytes(), sizeof(double));
        const crew lanes = {member, static_cast<uint32_t *>(fast)};
        sums mine;
        amg_team t = {member.team_rank() - team * how.width, how.width, reinterpret_cast<uint64_t>(&lanes),
                      static_cast<char *>(fast) + work.offer_bytes() + team * work.stride, mine.of};
        amg_local i = work.first + member.league_rank() * work.rounds * work.teams + team;
        for (int round = 0; round < work.rounds && i < work.end; round++, i += work.teams) {
            if (how.scratch) t.scratch = static_cast<char *>(how.scratch) + i * how.scratch_bytes;
            Kernel::run(k, t, how.first + i);
            if (how.scratch_bytes) team_sync(t);
        }
        if (how.sum_count) work.leave_sums(member, mine, static_cast<sums *>(fast));
    }
};

// The result stays in device memory, so the host does not wait for it.
template <class Functor>
int reduce(const kokkos_state &s, const std::string &label, range_policy items, Functor functor, launch how) {
    static const std::string store = "amgscale::store_sums";
    Kokkos::View<sums, memory, Kokkos::MemoryUnmanaged> totals(reinterpret_cast<sums *>(s.totals));
    Kokkos::parallel_reduce(label, items, functor, totals);
    Kokkos::parallel_for(store, range_policy(0, how.sum_count), store_sums{how, s.totals});
    return 2;
}

template <class Kernel> const typename Kernel::args &args_of(const void *args) {
    return *static_cast<const typename Kernel::args *>(args);
}

inline range_policy items_of(const launch &how) { return {how.first, how.first + how.count}; }

template <class Kernel> int launch_rows(void *, const launch *how, const void *args) {
    Kokkos::parallel_for(Kernel::label(), items_of(*how), rows<Kernel>{args_of<Kernel>(args)});
    return 1;
}

template <class Kernel> int launch_summed(void *state, const launch *how, const void *args) {
    const auto &k = args_of<Kernel>(args);
    if (how->sum_count)
        return reduce(state_of(state), Kernel::label(), items_of(*how), summed_rows<Kernel>{k}, *how);
    Kokkos::parallel_for(Kernel::label(), items_of(*how), unsummed_rows<Kernel>{k});
    return 1;
}

using crew_starter = void(const team_policy &policy, const crew_work &work, const void *args);

template <class Kernel> void start_crews(const team_policy &policy, const crew_work &work, const void *args) {
    Kokkos::parallel_for(Kernel::label(), policy, teamed_rows<Kernel>{args_of<Kernel>(args), work});
}

// Returns how many crews it started.
static int run_crews(crew_starter *start, crew_work work, const void *args) {
    const int tiles = (work.end - work.first) / work.teams;
    work.rounds = divide_up(tiles, most_crews);
    const int crews = divide_up(tiles, work.rounds);
    team_policy policy(crews, work.teams * work.how.width);
    start(policy.set_scratch_size(0, Kokkos::PerTeam(work.fast_bytes() + sizeof(double))), work, args);
    return crews;
}

// The items that do not fill a last crew get a smaller one, in a launch of its own.
static int run_teams(const kokkos_state &s, launch how, crew_starter *start, const void *args) {
    static const std::string add = "amgscale::add_partials";
    // An odd number of 8-byte words, so that teams which use the same slot use different banks.
    const size_t stride = how.scratch || !how.scratch_bytes ? 0 : how.scratch_bytes | 8;
    while (how.width < s.warp && s.warp / how.width * stride > fast_scratch) how.width *= 2;
    const int teams = s.warp / how.width, rest = how.count % teams, full = how.count - rest;
    sums *partials = reinterpret_cast<sums *>(s.partials);
    int crews = full ? run_crews(start, {how, 0, full, teams, 0, stride, partials}, args) : 0;
    if (rest) crews += run_crews(start, {how, full, how.count, rest, 0, stride, partials + crews}, args);
    const int launches = (full > 0) + (rest > 0);
    return launches +
           (how.sum_count ? reduce(s, add, range_policy(0, crews), add_partials{partials}, how) : 0);
}

template <class Kernel> int launch_teams(void *state, const launch *how, const void *args) {
    return run_teams(state_of(state), *how, start_crews<Kernel>, args);
}

#define DESCRIBE(kernel)                                                                                     \
    struct kernel##_t {                                                                                      \
        using args = kernel##_args;                                                                          \
        static const std::string &label() {                                                                  \
            static const std::string text = "amgscale::" #kernel;                                            \
            return text;                                                                                     \
        }                                                                                                    \
        template <class... Rest> static KOKKOS_FORCEINLINE_FUNCTION void run(const args &k, Rest... rest) {  \
            kernel##_kernel(k, rest...);                                                                     \
        }                                                                                                    \
    };
AMG_KERNELS(DESCRIBE, DESCRIBE, DESCRIBE)

} // namespace kokkos
} // namespace amgscale

#define ROW(kernel) amgscale::launch_rows<amgscale::kernel##_t>,
#define SUM(kernel) amgscale::launch_summed<amgscale::kernel##_t>,
#define TEAM(kernel) amgscale::launch_teams<amgscale::kernel##_t>,

kernel_launcher *const *kokkos_kernels() {
    static kernel_launcher *const table[KERNEL_COUNT] = {AMG_KERNELS(ROW, SUM, TEAM)};
    return table;
}
