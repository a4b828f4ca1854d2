/* Gets tare's variables to the other nodes of an mpirun or srun that the command starts.
 *
 * Ownership: it keeps nothing.
 * Threads: tare's main thread only. It changes the environment. */
#pragma once

/* After they are all set. */
void forward_variables(void);
