// Short and frequent functions with awkward names, beside long ones with names like theirs.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

static volatile long sink;

// For 0.5 ms: long enough to be worth keeping.
__attribute__((no_instrument_function)) static void rest()
{
    timespec time = {0, 500000};
    nanosleep(&time, nullptr);
}

struct Grid {
    std::vector<long> cells = std::vector<long>(8);

    long x(int i) const
    {
        return cells[i];
    }
    long y(int i) const
    {
        return cells[i + 1];
    }
    long z(int i) const
    {
        return cells[i + 2];
    }
    long ghost(int i) const
    {
        return cells[i + 3];
    }
    long halo(int i) const
    {
        return cells[i + 4];
    }
    void save() const
    {
        rest();
    }
};

template <class T, class U> struct Pair {
    T operator[](U i) const
    {
        return i;
    }
};

struct Comma {
    long operator,(int i) const
    {
        return i;
    }
};

struct Handle {
    operator unsigned long() const
    {
        return 1;
    }
};

template <class T> T twice(T value, T)
{
    return 2 * value;
}

namespace
{
long hidden(long value)
{
    return value;
}
} // namespace

long scale(const long *value)
{
    return *value;
}
void solve(int, std::vector<long> &)
{
    rest();
}

void sweep(const Grid &grid, long count)
{
    auto lambda = [](long a, long b) { return a + b; };

    for (long i = 0; i < count; i++)
        sink = grid.x(0) + grid.y(0) + grid.z(0) + grid.ghost(0) + grid.halo(0) +
               Pair<long, int>()[1] + (Comma(), 1) + Handle() + twice(i, i) + hidden(i) +
               scale(&i) + lambda(i, i) + std::max(i, count);
}

// hot CALLS [THREADS], where the threads run one after the other.
int main(int argc, char **argv)
{
    long count = atol(argv[1]);
    Grid grid;

    if (argc == 2)
        sweep(grid, count);
    for (int i = 0; argc > 2 && i < atoi(argv[2]); i++)
        std::thread([&] { sweep(grid, count); }).join();
    grid.save();
    solve(0, grid.cells);
}
