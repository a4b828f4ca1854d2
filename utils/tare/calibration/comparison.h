/* `tare calibrate -- COMMAND`: its options, and how long it goes on. */
#pragma once

/* Returns the exit status. */
int compare_runs(int argc, char **argv);
