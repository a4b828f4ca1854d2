/* Gets tare's variables to the other nodes of an mpirun or srun that the command starts. */
#pragma once

/* After they are all set. */
void forward_variables(void);
