// What the timeline's colours stand for.

export const OUTSIDE = 0, REGION = 1, MPI = 4, IDLE = 6;

/** The first of KINDS, which are those of enum box_kind. */
export const BOX_KINDS = 7;

export const UNKNOWN = 7, SPAN = 8, FOUND = 9;

export const KINDS = [
    {colour: "outside", label: "computation outside regions"},
    {colour: "region", label: "regions and functions"},
    {colour: "openmp-work", label: "work in OpenMP"},
    {colour: "openmp-runtime", label: "OpenMP's runtime"},
    {colour: "mpi", label: "MPI, with its waits"},
    {colour: "waiting", label: "waiting for threads"},
    {colour: "idle", label: "idle"},
    {colour: "unknown", label: "not recorded"},
    {colour: "span", label: "spans"},
    {colour: "found", label: "found"}];
