#include "adapters/gomp/placement.h"

struct kept kept;
THREAD_LOCAL bool may_use_kept;
THREAD_LOCAL struct join latest_join;
