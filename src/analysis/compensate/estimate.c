#include "analysis/compensate/estimate.h"

#include "analysis/pass.h"

struct estimate estimate_of(const struct trace *trace, const struct outcome *outcome)
{
    (void)trace;
    return (struct estimate){outcome->before, outcome->after, outcome->after, outcome->after, 0};
}

const char *caveat_text(enum caveat caveat)
{
    return caveat ? "" : "x";
}

void caveats_tell(FILE *out, unsigned caveats)
{
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (caveats >> caveat & 1)
            fprintf(out, "Caveat: %s.\n", caveat_text(caveat));
}
