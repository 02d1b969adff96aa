#include "gpu/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define DEFINE(name) PFN_##name name;
LAM_VULKAN_FUNCTIONS(DEFINE)

static bool is_loaded;

/* The loader stays open, as it would if the program were linked to it. */
static void load(void)
{
#define ENTRY(name) {#name, &(name)},
    static const struct {
        const char *name;
        void *pointer;
    } functions[] = {LAM_VULKAN_FUNCTIONS(ENTRY)};

    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    is_loaded = loader != NULL;
    for (size_t i = 0; is_loaded && i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(loader, functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
        is_loaded = address != NULL;
    }
}

bool lam_vulkan_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}
