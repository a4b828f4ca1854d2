/* The program's MPI library. A module is linked to none, so it reaches it only through here. */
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

struct library {
#define DECLARE_QUERY(name) __typeof__(PMPI_##name) *(name);
#define DECLARE_VARIABLE(name) void *name;
    QUERIES(DECLARE_QUERY)
    VARIABLES(DECLARE_VARIABLE)
    int (*Group_from_session_pset)(MPI_Session session, const char *set, MPI_Group *group);
};

#pragma GCC visibility push(hidden)

extern struct library mpi;

bool library_attach(void *library);

#pragma GCC visibility pop
