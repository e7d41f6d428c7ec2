// Loads and unloads a program as OpenPLC v4 does.

#include "program.h"

#include <dlfcn.h>
#include <stdexcept>

static const char *const FILE_NAME = "./libplc.so";
static void *loaded;

Program start_program() {
    loaded = dlopen(FILE_NAME, RTLD_NOW);
    if (!loaded)
        throw std::runtime_error(dlerror());
    Program program;
    reinterpret_cast<void (*)(Program *)>(dlsym(loaded, "describe_program"))(&program);
    return program;
}

void stop_program() {
    if (loaded)
        dlclose(loaded);
    loaded = nullptr;
    if (dlopen(FILE_NAME, RTLD_NOW | RTLD_NOLOAD))
        throw std::runtime_error("something keeps the program loaded");
}
