/* Runs the main function of a shared object that keeps its libraries to itself, as under Python. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);

    return plugin ? ((int (*)(int, char **))dlsym(plugin, "main"))(argc - 1, argv + 1) : 99;
}
