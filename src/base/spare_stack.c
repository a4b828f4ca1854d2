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

struct side {
    _Alignas(16) char stack[STACK_SIZE];
    sigset_t all_signals, earlier_signals;
};

static struct side *_Atomic spares[64];
static THREAD_LOCAL bool is_on_spare_stack;
bool (*_Atomic spare_stack_watcher)(bool starts);

/* swapcontext would make AddressSanitizer warn in the program's name. */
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

static struct side *take_side(void)
{
    struct side *side = NULL;

    for (size_t i = 0; !side && i < COUNT_OF(spares); i++)
        side = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
    if (!side)
        side = mmap(NULL, sizeof *side, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return side == MAP_FAILED ? NULL : side;
}

static void put_back(struct side *side)
{
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (atomic_compare_exchange_strong(&spares[i], &(struct side *){NULL}, side))
            return;
    munmap(side, sizeof *side);
}

/* So that there is one to report with when memory has run out. */
__attribute__((constructor(101))) static void keep_one_spare(void)
{
    struct side *side = take_side();

    if (side)
        put_back(side);
}

/* In a program that is built with ThreadSanitizer, that sees our calls of libc but not our atomics,
 * and would report races in the program's name. */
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
    struct side *side = take_side();
    if (!side && is_watched)
        spare_stack_watcher(false);
    if (side) {
        tell_sanitizer(AnnotateIgnoreWritesBegin);
        sigfillset(&side->all_signals);
        pthread_sigmask(SIG_BLOCK, &side->all_signals, &side->earlier_signals);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        is_on_spare_stack = true;
        call_on_stack(argument, work, side->stack + STACK_SIZE);
        is_on_spare_stack = false;
        if (is_watched)
            spare_stack_watcher(false); /* before a handler can jump away */
        pthread_setcancelstate(cancel_state, NULL);
        pthread_sigmask(SIG_SETMASK, &side->earlier_signals, NULL);
        tell_sanitizer(AnnotateIgnoreWritesEnd);
        put_back(side);
    }
    errno = saved_errno;
    return side;
}

bool tare_is_on_spare_stack(void)
{
    return is_on_spare_stack;
}
