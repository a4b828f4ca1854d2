// tare.h from C++, with names for -finstrument-functions to find.
#include <stdexcept>
#include <tare.h>

extern "C" int in_library(int);

namespace solver
{
__attribute__((noinline)) int step(int depth)
{
    TARE_SCOPE("scope");
    if (depth == 0)
        throw std::runtime_error("unwinding");
    return step(depth - 1) + 1;
}
} // namespace solver

__attribute__((noinline)) static int hidden(int number)
{
    return in_library(number);
}

int main(int argc, char **)
{
    try {
        solver::step(argc + 1);
    } catch (const std::runtime_error &) {
        return hidden(argc) - 2;
    }
    return 1;
}
