/* The functions and variables of the program's MPI library that a module uses itself. A module is
 * linked to no MPI, so it reaches them only through `mpi`.
 *
 * Ownership: it allocates nothing. The caller of library_attach keeps the library loaded.
 * Threads: several may attach at once, and store the same values. After that it is only read. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* A later library of the same ABI may have what these headers lack. Handles all have one size. */
#if MPI_VERSION < 4
#define MPI_Session MPI_Comm
#endif

/* None of them communicates. */
#define QUERIES(X)                                                                                 \
    X(Comm_get_parent)                                                                             \
    X(Comm_group)                                                                                  \
    X(Comm_rank)                                                                                   \
    X(Comm_remote_group)                                                                           \
    X(Comm_test_inter)                                                                             \
    X(Error_class)                                                                                 \
    X(Get_count)                                                                                   \
    X(Get_elements_x)                                                                              \
    X(Group_free)                                                                                  \
    X(Group_rank)                                                                                  \
    X(Group_size)                                                                                  \
    X(Group_translate_ranks)                                                                       \
    X(Initialized)                                                                                 \
    X(Query_thread)                                                                                \
    X(Request_get_status)                                                                          \
    X(Test_cancelled)                                                                              \
    X(Type_size_x)

/* Open MPI's predefined handles are addresses of its variables. */
#ifdef OPEN_MPI
#define VARIABLES(X)                                                                               \
    X(ompi_mpi_byte)                                                                               \
    X(ompi_mpi_comm_null) X(ompi_mpi_comm_self) X(ompi_mpi_comm_world) X(ompi_mpi_datatype_null)
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, variable) ((type)mpi.variable)
#else
#define VARIABLES(X)
#endif

struct mpi_library {
#define DECLARE_QUERY(name) __typeof__(PMPI_##name) *(name);
#define DECLARE_VARIABLE(name) void *name;
    QUERIES(DECLARE_QUERY)
    VARIABLES(DECLARE_VARIABLE)
    int (*Group_from_session_pset)(MPI_Session session, const char *set, MPI_Group *group);
};

#pragma GCC visibility push(hidden)

extern struct mpi_library mpi;

/* Fills in `mpi` from this handle of dlopen. False if it lacks something, or another is
 * attached. */
bool library_attach(void *library);

#pragma GCC visibility pop
