#include "base/spare_stack.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/hot.h"

enum {
    STACK_SIZE = 512 << 10 /* the demangler's need; only what is touched takes memory */
};

struct spare_stack {
    _Alignas(16) char stack[STACK_SIZE];

    /* Here so that they take none of the program's stack. */
    sigset_t all_signals, earlier_signals;
};

static struct spare_stack *_Atomic unused_stacks[64];
static THREAD_LOCAL bool is_on_spare_stack;
bool (*_Atomic spare_stack_watcher)(bool starts);

/* Calls work(argument) with the stack pointer at `top`. It is in assembly because swapcontext would
 * make AddressSanitizer warn about the program. */
void call_on_stack(void *argument, void (*work)(void *), void *top)
    __attribute__((visibility("hidden")));

#define DEFINE_CALL_ON_STACK(body)                                                                 \
    __asm__(".pushsection .text\n"                                                                 \
            ".p2align 4\n"                                                                         \
            ".globl call_on_stack\n"                                                               \
            ".hidden call_on_stack\n"                                                              \
            ".type call_on_stack, %function\n"                                                     \
            "call_on_stack:\n"                                                                     \
            ".cfi_startproc\n" body ".cfi_endproc\n"                                               \
            ".size call_on_stack, . - call_on_stack\n"                                             \
            ".popsection")

#if defined __x86_64__
DEFINE_CALL_ON_STACK("push %rbp\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset %rbp, -16\n"
                     "mov %rsp, %rbp\n"
                     ".cfi_def_cfa_register %rbp\n"
                     "mov %rdx, %rsp\n"
                     "call *%rsi\n"
                     "leave\n"
                     ".cfi_def_cfa %rsp, 8\n"
                     "ret\n");
#elif defined __aarch64__
DEFINE_CALL_ON_STACK("stp x29, x30, [sp, -16]!\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset x29, -16\n"
                     ".cfi_offset x30, -8\n"
                     "mov x29, sp\n"
                     ".cfi_def_cfa_register x29\n"
                     "mov sp, x2\n"
                     "blr x1\n"
                     "mov sp, x29\n"
                     "ldp x29, x30, [sp], 16\n"
                     ".cfi_def_cfa sp, 0\n"
                     ".cfi_restore x29\n"
                     ".cfi_restore x30\n"
                     "ret\n");
#else
void call_on_stack(void *argument, void (*work)(void *), void *top)
{
    (void)top;
    work(argument);
}
#endif

static struct spare_stack *take_spare(void)
{
    struct spare_stack *spare;

    for (size_t i = 0; i < COUNT_OF(unused_stacks); i++) {
        if (!unused_stacks[i])
            continue;
        spare = atomic_exchange(&unused_stacks[i], NULL);
        if (spare)
            return spare;
    }
    spare = mmap(NULL, sizeof *spare, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return spare == MAP_FAILED ? NULL : spare;
}

static void put_back(struct spare_stack *spare)
{
    for (size_t i = 0; i < COUNT_OF(unused_stacks); i++)
        if (atomic_compare_exchange_strong(&unused_stacks[i], &(struct spare_stack *){NULL}, spare))
            return;
    munmap(spare, sizeof *spare);
}

/* So that there is one to report with when memory has run out. */
__attribute__((constructor(101))) static void keep_one_spare(void)
{
    struct spare_stack *spare = take_spare();

    if (spare)
        put_back(spare);
}

/* These exist in a program that is built with ThreadSanitizer. It sees our calls of libc but not
 * our atomics, and would report races that the program does not have. */
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

static void tell_sanitizer(__attribute__((unused)) void (*annotate)(const char *, int))
{
#ifndef __SANITIZE_THREAD__
    if (annotate)
        annotate("", 0);
#endif
}

bool tare_on_spare_stack(void (*work)(void *), void *argument)
{
    int saved_errno = errno, cancel_state;

    if (is_on_spare_stack) {
        work(argument);
        errno = saved_errno;
        return true;
    }
    bool is_watched = spare_stack_watcher && spare_stack_watcher(true);
    struct spare_stack *spare = take_spare();
    if (!spare) {
        if (is_watched)
            spare_stack_watcher(false);
        errno = saved_errno;
        return false;
    }
    tell_sanitizer(AnnotateIgnoreWritesBegin);
    sigfillset(&spare->all_signals);
    pthread_sigmask(SIG_BLOCK, &spare->all_signals, &spare->earlier_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    is_on_spare_stack = true;
    call_on_stack(argument, work, spare->stack + STACK_SIZE);
    is_on_spare_stack = false;
    if (is_watched)
        spare_stack_watcher(false); /* before a handler can jump away */
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &spare->earlier_signals, NULL);
    tell_sanitizer(AnnotateIgnoreWritesEnd);
    put_back(spare);
    errno = saved_errno;
    return true;
}

bool tare_is_on_spare_stack(void)
{
    return is_on_spare_stack;
}
