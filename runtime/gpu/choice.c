#include "gpu/choice.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "support/text.h"

/* A set of devices has one bit for each place in the list. */
static bool has(uint64_t set, uint32_t index)
{
    return set >> index & 1;
}

/* Digits are a place in the list if it has that place, and else part of a name, as in "4090". */
static bool is_wanted(const lam_candidates *list, uint32_t index, const char *wanted)
{
    if (!wanted)
        return true;
    char *end = NULL;
    const unsigned long number = strtoul(wanted, &end, 10);
    const bool is_number = end != wanted && !*end;
    if (is_number && (number < list->count || strlen(wanted) < 3))
        return number == index;
    return strcasestr(list->items[index].name, wanted) != NULL;
}

/* nvidia-smi and Slurm number NVIDIA's devices in the order of the PCI bus. */
static bool is_named(const lam_candidates *list, const lam_candidate *item, const char *entry,
                     size_t length)
{
    static const char prefix[] = "GPU-";
    const size_t skipped = strlen(prefix);
    if (length > skipped && strncmp(entry, prefix, skipped) == 0)
        return strncasecmp(entry + skipped, item->uuid, length - skipped) == 0;
    unsigned long number = 0;
    for (uint32_t i = 0; i < list->count; i++)
        number += list->items[i].is_nvidia && list->items[i].bus_address < item->bus_address;
    return length > 0 && strspn(entry, "0123456789") == length &&
           strtoul(entry, NULL, 10) == number;
}

/* As in CUDA, the list ends at the first entry that names no device. */
static uint64_t find_hidden(const lam_candidates *list, const char *visible)
{
    uint64_t nvidia = 0, shown = 0;
    for (uint32_t i = 0; visible && i < list->count; i++)
        nvidia |= (uint64_t)list->items[i].is_nvidia << i;
    for (uint64_t named = nvidia; named; shown |= named) {
        const size_t length = strcspn(visible, ", ");
        named = 0;
        for (uint32_t i = 0; i < list->count; i++)
            if (has(nvidia, i) && is_named(list, &list->items[i], visible, length))
                named |= 1ULL << i;
        visible += length + strspn(visible + length, ", ");
    }
    return nvidia & ~shown;
}

/* Those of the best class, the largest first. Returns their count. */
static uint32_t rank_best(const lam_candidates *list, uint64_t set, uint32_t *ranked)
{
    lam_device_class best = LAM_CLASS_SOFTWARE;
    for (uint32_t i = 0; i < list->count; i++)
        if (has(set, i))
            best = LAM_MAX(best, list->items[i].class);
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        if (!has(set, i) || list->items[i].class != best)
            continue;
        uint32_t at = count++;
        for (; at > 0 && list->items[ranked[at - 1]].gibibytes < list->items[i].gibibytes; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = i;
    }
    return count;
}

static bool fail_to_match(const lam_candidates *list, const char *wanted, lam_error *err)
{
    char names[2048];
    lg_text text = lg_text_over(names, sizeof names);
    for (uint32_t i = 0; i < list->count; i++)
        lg_text_add(&text, "%s%u (%s)", i ? ", " : "", i, list->items[i].name);
    return lam_fail(err, LAM_E_INPUT,
                    "no device matches '%s'; give a number or part of a name from: %s", wanted,
                    names);
}

bool lam_candidate_pick(const lam_candidates *list, const lam_gpu_desc *desc, const char *visible,
                        uint32_t *index, lam_error *err)
{
    if (list->count == 0)
        return lam_fail(
            err, LAM_E_DEVICE,
            "no Vulkan driver offers a device of version 1.1 or later; install your "
            "GPU's driver and libvulkan1, or mesa-vulkan-drivers to run on the processor");
    uint64_t wanted = 0;
    for (uint32_t i = 0; i < list->count; i++)
        wanted |= (uint64_t)is_wanted(list, i, desc->device) << i;
    const uint64_t open = wanted & ~find_hidden(list, visible);
    uint32_t ranked[LAM_MAX_DEVICES];
    const uint32_t count = rank_best(list, open || !desc->device ? open : wanted, ranked);
    if (count > 0)
        *index = ranked[desc->spread % count];
    else if (desc->device)
        fail_to_match(list, desc->device, err);
    else
        lam_fail(err, LAM_E_DEVICE,
                 "CUDA_VISIBLE_DEVICES is '%s', which hides every GPU; change it, or name a GPU "
                 "in the option `device`",
                 visible);
    return count > 0;
}
