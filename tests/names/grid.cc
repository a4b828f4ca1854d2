// OpenMP constructs in functions that are inlined, in templates and after a lambda.
#include <algorithm>
#include <cstdio>
#include <vector>

#define INLINED static inline __attribute__((always_inline))

struct Grid {
    std::vector<double> cells;

    __attribute__((always_inline)) double weight(int i) const
    {
        return std::max(cells[i] * 0.25, 1.0) / (i + 1);
    }
};

INLINED void relax(Grid &grid, int size)
{
    auto scaled = [](double value) { return value * 3; };

#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < size; i++)
        grid.cells[i] = scaled(grid.weight(i));
}

template <typename Sum> INLINED Sum total(const Grid &grid, int size)
{
    Sum sum = 0;

#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < size; i++)
        sum += grid.weight(i);
    return sum;
}

INLINED void step(Grid &grid, int size)
{
    relax(grid, size);
    printf("%g %ld\n", total<double>(grid, size), total<long>(grid, size));
}

int main(int argc, char **)
{
    Grid grid{std::vector<double>(argc * 100, 8)};

    step(grid, argc * 100);
}
