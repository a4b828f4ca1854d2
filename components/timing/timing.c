/* PAPI's component `timing`: the adapter, over tare_timing_source. */
#include "../common/adapter.h"

TARE_COMPONENT(timing);
