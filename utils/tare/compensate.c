#include "command.h"
const struct command compensate_command = {"compensate", "", "", NULL};
