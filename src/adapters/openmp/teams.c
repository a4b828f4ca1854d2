#include "adapters/openmp/teams.h"

struct team_generation team_generation;
THREAD_LOCAL struct latest_teams latest_teams;
