#include "gpu/cache.h"

#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_ENTRY_BYTES = 64 << 20 };

/* The key and then the value follow it. */
typedef struct entry_header {
    uint64_t key_size, value_size, value_checksum;
} entry_header;

static uint64_t checksum(const void *bytes, size_t size)
{
    return crc32_z(0, bytes, size);
}

static char *cache_folder(lam_error *err)
{
    static const struct {
        const char *variable, *below;
    } homes[] = {{"LAMINA_CACHE", ""}, {"XDG_CACHE_HOME", "/lamina"}, {"HOME", "/.cache/lamina"}};
    for (size_t i = 0; i < LAM_COUNT(homes); i++) {
        const char *home = getenv(homes[i].variable);
        if (home && *home)
            return lam_format(err, "%s%s", home, homes[i].below);
    }
    return NULL;
}

static char *entry_path(const char *folder, lam_cache_key key, lam_error *err)
{
    if (!folder)
        return NULL;
    return lam_format(err, "%s/%08lx%08lx.%s", folder, crc32_z(0, key.bytes, key.size),
                      adler32_z(1, key.bytes, key.size), key.kind);
}

/* Moves the value of a sound entry for `key` to the entry's start. */
static bool unwrap(char *entry, size_t entry_size, lam_cache_key key, size_t *size)
{
    entry_header header;
    if (entry_size < sizeof header + key.size)
        return false;
    memcpy(&header, entry, sizeof header);
    const char *value = entry + sizeof header + key.size;
    *size = entry_size - sizeof header - key.size;
    if (header.key_size != key.size || header.value_size != *size ||
        memcmp(entry + sizeof header, key.bytes, key.size) != 0 ||
        header.value_checksum != checksum(value, *size))
        return false;
    memmove(entry, value, *size);
    return true;
}

void *lam_cache_load(lam_cache_key key, size_t *size)
{
    lam_error ignored;
    char *folder = cache_folder(&ignored);
    char *path = entry_path(folder, key, &ignored);
    char *entry = NULL;
    size_t entry_size = 0;
    if (!path || !lam_file_read(path, MAX_ENTRY_BYTES, &entry, &entry_size, &ignored) ||
        !unwrap(entry, entry_size, key, size)) {
        free(entry);
        entry = NULL;
        *size = 0;
    }
    free(path);
    free(folder);
    return entry;
}

void lam_cache_store(lam_cache_key key, const void *value, size_t size)
{
    lam_error ignored;
    char *folder = cache_folder(&ignored);
    char *path = entry_path(folder, key, &ignored);
    lam_output output = {0};
    if (path && lam_folder_create(folder, &ignored) && lam_output_open(&output, path, &ignored)) {
        const entry_header header = {key.size, size, checksum(value, size)};
        fwrite(&header, sizeof header, 1, output.stream);
        fwrite(key.bytes, 1, key.size, output.stream);
        fwrite(value, 1, size, output.stream);
        lam_output_commit(&output, &ignored);
    }
    free(path);
    free(folder);
}
