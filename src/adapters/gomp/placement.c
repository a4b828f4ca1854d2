#include "adapters/gomp/placement.h"

struct reused_teams reused;
THREAD_LOCAL bool may_reuse;
THREAD_LOCAL struct team_join latest_join;
