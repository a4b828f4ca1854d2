/* The table that TARE_REPORT asks for. */
#pragma once

void profile_load_setting(void);

/* At exit, with the lock held. Does nothing unless it was asked for and a region has run. */
void profile_print(void);
