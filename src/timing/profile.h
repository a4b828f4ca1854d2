/* The table that TARE_REPORT asks for. */
#pragma once

#include <stdbool.h>

void profile_load_setting(void);
bool profile_is_wanted(void);

/* At exit, with the lock held. Does nothing unless it was asked for and a region has run. */
void profile_print(void);
