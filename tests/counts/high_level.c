/* Knows only PAPI. Its regions have 1,000 page faults each, of which 400 are those of "inner". */
#include <papi.h>

#include "faults.h"

int main(void)
{
    int error = 0;

    make_faults(0);
    for (int i = 0; i < 3; i++) {
        error |= PAPI_hl_region_begin("outer");
        make_faults(600);
        error |= PAPI_hl_region_begin("inner");
        make_faults(400);
        error |= PAPI_hl_region_end("inner");
        error |= PAPI_hl_region_end("outer");
    }
    for (int i = 0; i < 500; i++)
        error |= PAPI_hl_region_begin("empty") | PAPI_hl_region_end("empty");
    return error != PAPI_OK;
}
