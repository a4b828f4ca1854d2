/* Known numbers of each construct, on two threads. The script finds the marked lines. */
#include <omp.h>
#include <tare.h>
#include <unistd.h>

static int fibonacci(int n)
{
    int a, b;

    if (n < 2)
        return n;
#pragma omp task shared(a) untied
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b; // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
}

int main(void)
{
    static int cells[100];
    int sum = 0;
    omp_lock_t lock;

    omp_init_lock(&lock);
    for (int step = 0; step < 10; step++) {
        TARE_SCOPE("step");
#pragma omp parallel num_threads(2) /* ten */
        {
#pragma omp for schedule(dynamic)
            for (int i = 0; i < 100; i++) {
                TARE_SCOPE("cell");
                cells[i]++;
            }
#pragma omp critical
            cells[0]++;
#pragma omp barrier
            omp_set_lock(&lock);
            cells[1]++;
            omp_unset_lock(&lock);
        }
    }
    usleep(1000000);
#pragma omp parallel num_threads(2) /* planted */
    usleep(omp_get_thread_num() ? 1000 : 200000);
#pragma omp parallel num_threads(2) /* tasks */
#pragma omp single nowait
    sum = fibonacci(10); /* 88 calls with two tasks each */
#ifdef __clang__
    omp_control_tool(omp_control_tool_pause, 0, NULL);
#pragma omp parallel num_threads(2)
    usleep(1);
    omp_control_tool(omp_control_tool_start, 0, NULL);
#pragma omp parallel num_threads(1)
#pragma omp master
    usleep(1);
#endif
    return sum != 55 || cells[2] != 10;
}
