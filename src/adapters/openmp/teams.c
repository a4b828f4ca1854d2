#include "adapters/openmp/teams.h"

struct team_generation team_generation;
THREAD_LOCAL struct team_memory team_memory;
