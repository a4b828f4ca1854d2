// A program that knows nothing of tare. Its argument is a way to have a tool of its own.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <cstdio>
#include <cstring>

namespace solver
{
struct Fine {
};
struct Smooth {
    void operator()(int) const
    {
    }
    void operator()(Fine, int) const
    {
    }
};
} // namespace solver

static void run()
{
    using Serially = Kokkos::RangePolicy<Kokkos::Serial>;
    Kokkos::View<long *> from("from", 100), to("to", 100);
    Kokkos::Profiling::ProfilingSection section("section"), twin("section");
    long sum = 0;

    section.start();
    Kokkos::Profiling::pushRegion("step");
    twin.start();
    for (int step = 0; step < 3; step++)
        Kokkos::parallel_for("fill", 100, [=](int i) { from(i) += i; });
    section.stop();
    Kokkos::deep_copy(to, from);
    Kokkos::parallel_reduce(
        "sum", 100, [=](int i, long &part) { part += to(i); }, sum);
    Kokkos::parallel_scan("1D", 100, [=](int i, long &part, bool) { part += to(i); });
    Kokkos::Profiling::markEvent("mark");
    Kokkos::Profiling::popRegion();
    twin.stop();

    Kokkos::parallel_for(1, solver::Smooth());
    Kokkos::parallel_for(Kokkos::RangePolicy<solver::Fine>(0, 1), solver::Smooth());
    Kokkos::parallel_for("threads", Serially(0, 1), [&](int) {
#pragma omp parallel num_threads(2)
#pragma omp atomic
        sum++;
    });

    Kokkos::Profiling::pushRegion("tries");
    try {
        Kokkos::parallel_for("throws", Serially(0, 1), [](int) { throw 1; });
    } catch (int) {
    }
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::popRegion(); // one too many
    printf("%ld\n", sum);
}

static void initialize_with_tool(const char *name)
{
#if KOKKOS_VERSION < 30700
    Kokkos::InitArguments arguments;
    arguments.tool_lib = name;
    Kokkos::initialize(arguments);
#else
    Kokkos::initialize(Kokkos::InitializationSettings().set_tools_libs(name));
#endif
}

int main(int argc, char **argv)
{
    using namespace Kokkos::Tools::Experimental;
    const char *way = argc > 1 ? argv[1] : "";

    if (strcmp(way, "callbacks") == 0)
        set_push_region_callback([](const char *name) { puts(name); });
    if (strcmp(way, "setting") == 0)
        initialize_with_tool("./own.so");
    else
        Kokkos::initialize(argc, argv);
    if (strcmp(way, "late-callback") == 0)
        set_begin_parallel_for_callback([](const char *, uint32_t, uint64_t *id) { *id = 1; });
    run();
    Kokkos::finalize();
}
