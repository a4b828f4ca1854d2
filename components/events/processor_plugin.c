/* The plugin that processor.h describes. */
#include <errno.h>
#include <perfmon/pfmlib.h>
#include <string.h>
#include <strings.h>

#include "events/presets.h"

/* As pfm_perf_encode_arg_t, whose header brings a copy of the kernel's that clashes with that. */
struct pfm_encoding {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, unused;
};

static int encode_native(const char *name, struct perf_request *request, const char **reason)
{
    struct pfm_encoding encoding = {
        .attributes = &request->attributes, .size = sizeof encoding, .cpu = -1};

    request->attributes = (struct perf_event_attr){.size = sizeof request->attributes};
    /* User mode only, as in PAPI, unless the name says otherwise. */
    int result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &encoding);
    request->cpu = encoding.cpu;
    *reason = pfm_strerror(result);
    if (result == PFM_SUCCESS)
        return 0;
    return result == PFM_ERR_NOTFOUND ? -ENOENT : -EINVAL;
}

/* The one whose presets PAPI takes. */
static const char *processor_name(void)
{
    const char *name = "";

    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && info.is_present &&
            info.type == PFM_PMU_TYPE_CORE && strcmp(info.name, "ix86arch") != 0)
            name = info.name;
    }
    return name;
}

static const char *reason_for(int preset_error)
{
    switch (preset_error) {
    case -ENOENT:
        return "PAPI's table of presets cannot be read; name it in PAPI_CSV_EVENT_FILE";
    case -ENODEV:
        return "PAPI has no such preset for this processor; see papi_avail";
    default:
        return "it is no sum of events, so it does not add up over calls";
    }
}

static int encode_preset(const char *name, struct perf_term *terms, const char **reason)
{
    struct preset preset;
    int error = preset_find(name, processor_name(), &preset);

    *reason = reason_for(error);
    if (error)
        return -ENOTSUP;
    for (int i = 0; i < preset.count; i++) {
        terms[i].factor = (int64_t)preset.factors[i];
        if ((double)terms[i].factor != preset.factors[i])
            return -ENOTSUP;
        if (encode_native(preset.natives[i], &terms[i].request, reason) != 0)
            return -ENOTSUP;
    }
    return preset.count;
}

static int encode(const char *name, struct perf_term *terms, const char **reason)
{
    static const char component[] = "perf_event:::";

    if (pfm_initialize() != PFM_SUCCESS)
        return -ENOENT;
    if (strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0)
        return encode_preset(name, terms, reason);
    if (strncasecmp(name, component, strlen(component)) == 0)
        name += strlen(component);
    if (strstr(name, ":::"))
        return -ENOENT;
    terms->factor = 1;
    int error = encode_native(name, &terms->request, reason);
    return error ? error : 1;
}

const struct processor_events tare_processor = {.encode = encode};
