/* PAPI's component `infiniband`: the adapter, over tare_infiniband_source. */
#include "../common/adapter.h"

TARE_COMPONENT(infiniband);
