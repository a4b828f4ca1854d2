/* PAPI's component `sysfs`: the adapter, over tare_sysfs_source. */
#include "../common/adapter.h"

TARE_COMPONENT(sysfs);
