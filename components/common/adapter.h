/* The one PAPI adapter: it makes a PAPI component of any of tare's sources. It is compiled into
 * libpapi, and loads the source's library when PAPI starts.
 *
 * Ownership: it creates the source's sets, and destroys them when they are emptied or at shutdown.
 * Threads: PAPI starts and shuts down a component on one thread. Different sets may be used at
 * once. adapter_read is safe in a signal handler, as PAPI's overflow needs. */
#pragma once

/* PAPI's private headers depend on this order. */
/* clang-format off */
#include "papi.h"
#include "papi_internal.h"
#include "papi_vector.h"
/* clang-format on */

#include "source.h"

struct component {
    papi_vector_t *vector;
    const struct tare_source *source;
    struct papi_set *papi_sets; /* a list of all its sets, since PAPI never releases some */
    int first_listed;           /* the code that began the latest enumeration, or -1 */
};

/* What PAPI keeps for us in each event set. */
struct control_state {
    struct component *component;
    struct papi_set *papi_set; /* NULL while it has no event */
    int reads_to_check;        /* how many more ask whether the high-level API is the caller */
};

int adapter_init_component(struct component *component, int index);
int adapter_shutdown_component(struct component *component);
int adapter_enumerate(struct component *component, unsigned *code, int modifier);
int adapter_name_to_code(struct component *component, const char *name, unsigned *code);
int adapter_code_to_name(struct component *component, unsigned code, char *name, int size);
int adapter_code_to_info(struct component *component, unsigned code, PAPI_event_info_t *info);

int adapter_update_control_state(hwd_control_state_t *state, NativeInfo_t *events, int count,
                                 hwd_context_t *context);
int adapter_start(hwd_context_t *context, hwd_control_state_t *state);
int adapter_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags);
int adapter_reset(hwd_context_t *context, hwd_control_state_t *state);
int adapter_stop(hwd_context_t *context, hwd_control_state_t *state);
int adapter_accept_thread(hwd_context_t *context);
int adapter_accept_option(hwd_context_t *context, int code, _papi_int_option_t *option);
int adapter_accept_domain(hwd_control_state_t *state, int domain);
void adapter_dispatch_timer(int signal, hwd_siginfo_t *info, void *context);

/* Defines `_NAME_vector`. PAPI does not tell a function which component it serves, so those that
 * cannot learn it from a set are wrapped here. Claiming `kernel_multiplex` keeps PAPI's software
 * multiplexing away: these events need none. */
#define TARE_COMPONENT(NAME)                                                                       \
    extern papi_vector_t _##NAME##_vector;                                                         \
    static struct component component = {.vector = &_##NAME##_vector};                             \
    static int init_component(int index)                                                           \
    {                                                                                              \
        return adapter_init_component(&component, index);                                          \
    }                                                                                              \
    static int shutdown_component(void)                                                            \
    {                                                                                              \
        return adapter_shutdown_component(&component);                                             \
    }                                                                                              \
    static int init_control_state(hwd_control_state_t *state)                                      \
    {                                                                                              \
        ((struct control_state *)state)->component = &component;                                   \
        return PAPI_OK;                                                                            \
    }                                                                                              \
    static int enumerate(unsigned *code, int modifier)                                             \
    {                                                                                              \
        return adapter_enumerate(&component, code, modifier);                                      \
    }                                                                                              \
    static int name_to_code(const char *name, unsigned *code)                                      \
    {                                                                                              \
        return adapter_name_to_code(&component, name, code);                                       \
    }                                                                                              \
    static int code_to_name(unsigned code, char *name, int size)                                   \
    {                                                                                              \
        return adapter_code_to_name(&component, code, name, size);                                 \
    }                                                                                              \
    static int code_to_info(unsigned code, PAPI_event_info_t *info)                                \
    {                                                                                              \
        return adapter_code_to_info(&component, code, info);                                       \
    }                                                                                              \
    papi_vector_t _##NAME##_vector = {                                                             \
        .cmp_info = {.name = #NAME,                                                                \
                     .short_name = #NAME,                                                          \
                     .description = "tare's " #NAME " events",                                     \
                     .version = "1",                                                               \
                     .num_cntrs = TARE_SET_MAX,                                                    \
                     .num_mpx_cntrs = TARE_SET_MAX,                                                \
                     .default_domain = PAPI_DOM_USER,                                              \
                     .available_domains = PAPI_DOM_ALL,                                            \
                     .default_granularity = PAPI_GRN_THR,                                          \
                     .available_granularities = PAPI_GRN_THR,                                      \
                     .hardware_intr_sig = PAPI_INT_SIGNAL,                                         \
                     .kernel_multiplex = 1},                                                       \
        .size = {.context = 1,                                                                     \
                 .control_state = sizeof(struct control_state),                                    \
                 .reg_value = 1,                                                                   \
                 .reg_alloc = 1},                                                                  \
        .init_component = init_component,                                                          \
        .shutdown_component = shutdown_component,                                                  \
        .init_thread = adapter_accept_thread,                                                      \
        .shutdown_thread = adapter_accept_thread,                                                  \
        .init_control_state = init_control_state,                                                  \
        .update_control_state = adapter_update_control_state,                                      \
        .set_domain = adapter_accept_domain,                                                       \
        .ctl = adapter_accept_option,                                                              \
        .start = adapter_start,                                                                    \
        .read = adapter_read,                                                                      \
        .reset = adapter_reset,                                                                    \
        .stop = adapter_stop,                                                                      \
        .dispatch_timer = adapter_dispatch_timer,                                                  \
        .ntv_enum_events = enumerate,                                                              \
        .ntv_name_to_code = name_to_code,                                                          \
        .ntv_code_to_name = code_to_name,                                                          \
        .ntv_code_to_info = code_to_info,                                                          \
    }
