#include "../common/adapter.h"

TARE_COMPONENT(sysfs);
