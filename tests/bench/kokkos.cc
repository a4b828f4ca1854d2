// What tracing adds to a kernel of Kokkos. Run it under tare record.
#include <Kokkos_Core.hpp>

extern "C" {
#include "support/bench.h"
}

namespace tools = Kokkos::Tools::Experimental;

static double empty_kernel(void *callbacks)
{
    const int repeats = 5000;
    const std::string label = "Solver::compute_residual";

    tools::set_callbacks(*static_cast<tools::EventSet *>(callbacks));
    double start = bench_now();
    for (int i = 0; i < repeats; i++)
        Kokkos::parallel_for(label, 1, [](int) { __asm__ volatile(""); });
    return (bench_now() - start) / repeats;
}

int main(int argc, char **argv)
{
    Kokkos::ScopeGuard kokkos(argc, argv);
    static tools::EventSet none, empty, ours = tools::get_callbacks();
    static contender contenders[] = {{"no tool (the floor)", empty_kernel, &none, {}, 0},
                                     {"a tool that does nothing", empty_kernel, &empty, {}, 0},
                                     {"traced", empty_kernel, &ours, {}, 0}};

    empty.begin_parallel_for = [](const char *, uint32_t, uint64_t *) {};
    empty.end_parallel_for = [](uint64_t) {};
    bench_run("An empty kernel of Kokkos", "ns", contenders, 3, 301);
    return !ours.begin_parallel_for;
}
