/* What OTF2 is told about regions: paradigm, role, file and line. */
#include "analysis/export/otf2.h"
#include "format/code.h"

/* clang-format off */
#define ROLE(word, role) {word, OTF2_REGION_ROLE_##role}
/* clang-format on */

struct word_role {
    const char *word;
    OTF2_RegionRole role;
};

/* The first word that the name holds decides, so all forms of a call have one role. */
static OTF2_RegionRole role_in_mpi(const char *name)
{
    static const struct word_role roles[] = {ROLE("File_read", FILE_IO),
                                             ROLE("File_iread", FILE_IO),
                                             ROLE("File_write", FILE_IO),
                                             ROLE("File_iwrite", FILE_IO),
                                             ROLE("File_", FILE_IO_METADATA),
                                             ROLE("barrier", BARRIER),
                                             ROLE("allgather", COLL_ALL2ALL),
                                             ROLE("allreduce", COLL_ALL2ALL),
                                             ROLE("alltoall", COLL_ALL2ALL),
                                             ROLE("reduce_scatter", COLL_ALL2ALL),
                                             ROLE("bcast", COLL_ONE2ALL),
                                             ROLE("scatter", COLL_ONE2ALL),
                                             ROLE("gather", COLL_ALL2ONE),
                                             ROLE("reduce", COLL_ALL2ONE),
                                             ROLE("scan", COLL_OTHER),
                                             ROLE("send", POINT2POINT),
                                             ROLE("recv", POINT2POINT),
                                             ROLE("probe", POINT2POINT),
                                             ROLE("MPI_Put", RMA),
                                             ROLE("MPI_Get", RMA)};

    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (strcasestr(name, roles[i].word))
            return roles[i].role;
    return OTF2_REGION_ROLE_FUNCTION;
}

static OTF2_RegionRole role_in_threads(const char *name)
{
    static const struct word_role roles[] = {ROLE(OPENMP_IMPLICIT_TASK, PARALLEL),
                                             ROLE(OPENMP_BARRIER, BARRIER),
                                             ROLE(OPENMP_SINGLE, SINGLE),
                                             ROLE(OPENMP_TASKWAIT, TASK_WAIT),
                                             ROLE(OPENMP_TASKGROUP, TASK_WAIT),
                                             ROLE(OPENMP_EXECUTE, TASK),
                                             ROLE("omp:loop", LOOP),
                                             ROLE("omp:distribute", LOOP),
                                             ROLE("omp:taskloop", LOOP),
                                             ROLE("omp:sections", SECTIONS),
                                             ROLE("omp:workshare", WORKSHARE),
                                             ROLE("omp:masked", MASTER),
                                             ROLE("omp:critical", CRITICAL),
                                             ROLE("omp:atomic", ATOMIC),
                                             ROLE("omp:ordered", ORDERED),
                                             ROLE("omp:lock", WRAPPER),
                                             ROLE("pthread:mutex", WRAPPER),
                                             ROLE("pthread:rwlock", WRAPPER),
                                             ROLE("pthread:condition", WRAPPER),
                                             ROLE("pthread:barrier", BARRIER),
                                             ROLE("pthread:join", THREAD_WAIT)};

    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (openmp_name_is(name, roles[i].word))
            return roles[i].role;
    return OTF2_REGION_ROLE_CODE;
}

struct otf2_region {
    const char *name;
    OTF2_Paradigm paradigm;
    OTF2_RegionRole role;
    const char *canonical_name, *file; /* or NULL */
    int line;
};

static void define_region(struct otf2_archive *archive, OTF2_RegionRef number,
                          struct otf2_region region)
{
    OTF2_StringRef name = otf2_define_string(archive, region.name);
    OTF2_StringRef canonical_name =
        region.canonical_name ? otf2_define_string(archive, region.canonical_name) : name;
    OTF2_StringRef file =
        region.file ? otf2_define_string(archive, region.file) : OTF2_UNDEFINED_STRING;

    OTF2_GlobalDefWriter_WriteRegion(archive->definitions, number, name, canonical_name,
                                     EMPTY_STRING, region.role, region.paradigm,
                                     OTF2_REGION_FLAG_NONE, file, region.line, 0);
}

/* Scalasca knows a team's regions by these canonical names, which end at the @. */
static void define_construct(struct otf2_archive *archive, OTF2_RegionRef number,
                             const struct trace_name *name, enum region_use use)
{
    static const char *const directives[] = {[REGION_TEAM] = "parallel",
                                             [REGION_BARRIER] = "barrier",
                                             [REGION_JOIN] = "implicit barrier"};
    const char *space = strchr(name->text, ' ');
    const char *place = space ? space + 1 : "";
    OWNED *canonical_name =
        use == REGION_PLAIN ? NULL : text_of("!$omp %s @%s", directives[use], place);
    OWNED *fields = text_of("%s", name->text);
    struct code_caller code = code_caller_split(fields);

    define_region(
        archive, number,
        (struct otf2_region){.name = name->text,
                             .paradigm = name->kind == KIND_PTHREAD ? OTF2_PARADIGM_PTHREAD
                                                                    : OTF2_PARADIGM_OPENMP,
                             .role = use == REGION_JOIN ? OTF2_REGION_ROLE_IMPLICIT_BARRIER
                                                        : role_in_threads(name->text),
                             .canonical_name = canonical_name,
                             .file = code.file,
                             .line = code.line});
}

/* Scalasca knows MPI's calls by their file, so the place of a call is an attribute of its event. */
static void define_named(struct otf2_archive *archive, OTF2_RegionRef number,
                         const struct trace_name *name, enum region_use use)
{
    struct otf2_region region = {.name = name->text, .role = OTF2_REGION_ROLE_FUNCTION};

    switch (name->kind) {
    case KIND_USER:
    case KIND_COUNTER:
        region.paradigm = OTF2_PARADIGM_USER;
        break;
    case KIND_FUNCTION:
        region.paradigm = OTF2_PARADIGM_COMPILER;
        break;
    case KIND_MPI:
        region.paradigm = OTF2_PARADIGM_MPI;
        region.role = role_in_mpi(name->text);
        region.file = "MPI";
        break;
    default:
        define_construct(archive, number, name, use);
        return;
    }
    define_region(archive, number, region);
}

void otf2_number_sites(const struct trace *trace, struct otf2_archive *archive)
{
    archive->sites = NEW(uint32_t, trace->names.count);
    for (uint32_t i = 0, count = 0; i < trace->names.count; i++) {
        if (trace->names.items[i].callee == TRACE_NO_NAME)
            continue;
        OWNED *fields = text_of("%s", trace->names.items[i].text);
        if (code_caller_split(fields).file)
            archive->sites[i] = ++count;
    }
}

static void define_sites(const struct trace *trace, struct otf2_archive *archive)
{
    OTF2_GlobalDefWriter_WriteAttribute(archive->definitions, SITE_ATTRIBUTE,
                                        otf2_define_string(archive, "SOURCE_CODE_LOCATION"),
                                        EMPTY_STRING, OTF2_TYPE_SOURCE_CODE_LOCATION);
    for (size_t i = 0; i < trace->names.count; i++) {
        if (!archive->sites[i])
            continue;
        OWNED *fields = text_of("%s", trace->names.items[i].text);
        struct code_caller code = code_caller_split(fields);
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(archive->definitions, archive->sites[i] - 1,
                                                     otf2_define_string(archive, code.file),
                                                     code.line);
    }
}

void otf2_define_regions(const struct export *export, struct otf2_archive *archive)
{
    struct tare_map_entry *regions = by_reference(&archive->regions);

    for (size_t i = 0; i < archive->regions.count; i++)
        if (regions[i].b == REGION_PROGRAM)
            define_region(archive, i,
                          (struct otf2_region){archive->programs.texts.items[regions[i].a],
                                               OTF2_PARADIGM_USER,
                                               .role = OTF2_REGION_ROLE_ARTIFICIAL});
        else if (regions[i].a == export->trace->names.count)
            define_region(archive, i,
                          (struct otf2_region){GAP_NAME, OTF2_PARADIGM_MEASUREMENT_SYSTEM,
                                               .role = OTF2_REGION_ROLE_ARTIFICIAL});
        else
            define_named(archive, i, &export->trace->names.items[regions[i].a], regions[i].b);
    free(regions);
    define_sites(export->trace, archive);
}
