/* A program may ask through a weak reference whether a function of MPI exists, as mpi4py does for
 * those of MPI 4. This library defines them all, so the loader's answer is wrong. */
#pragma once

/* Makes those weak references null that only this library meets, in the object at `address`. */
__attribute__((visibility("hidden"))) void weak_unbind(const void *address);
