/* Points the wheel's fontconfig at the fonts.conf beside it. An environment variable would also
 * reach any other fontconfig in the process. */
#include "plot/fonts.h"

#include <dlfcn.h>
#include <fontconfig/fontconfig.h>
#include <glib.h>
#include <pthread.h>

static void configure(void)
{
    Dl_info library;
    if (!dladdr(__extension__(void *) FcInit, &library))
        return;
    char *folder = g_path_get_dirname(library.dli_fname);
    char *path = g_build_filename(folder, "fonts", "fonts.conf", NULL);
    FcConfig *config = FcConfigCreate();
    if (config && FcConfigParseAndLoad(config, (const FcChar8 *)path, FcTrue))
        FcConfigSetCurrent(config);
    FcConfigDestroy(config);
    g_free(path);
    g_free(folder);
}

void lam_fonts_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
}
