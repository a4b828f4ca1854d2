// The C++ library makes these calls, and they must still be named after the program's functions.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "sleepers.h"

static std::mutex mutex;
static std::condition_variable condition;
static pid_t tid;
static bool is_ready;

extern "C" __attribute__((noinline)) void consume()
{
    __atomic_store_n(&tid, gettid(), __ATOMIC_SEQ_CST);
    std::unique_lock<std::mutex> lock(mutex);
    __atomic_store_n(&tid, 0, __ATOMIC_SEQ_CST);
    condition.wait(lock, [] { return is_ready; });
}

extern "C" __attribute__((noinline)) void produce()
{
    std::unique_lock<std::mutex> lock(mutex);
    std::thread consumer(consume);
    pid_t other;

    while (!(other = __atomic_load_n(&tid, __ATOMIC_SEQ_CST)))
        sched_yield();
    await_sleep(other);
    lock.unlock();
    while (__atomic_load_n(&tid, __ATOMIC_SEQ_CST))
        sched_yield();
    await_sleep(other);
    is_ready = true;
    condition.notify_one();
    consumer.join();
}

int main()
{
    produce();
}
