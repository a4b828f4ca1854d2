#include <papi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    return argc != 2 || PAPI_hl_region_begin("step") || system(argv[1]) ||
           PAPI_hl_region_end("step") || PAPI_hl_stop();
}
