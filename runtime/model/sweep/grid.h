/* The settings of a sweep: every combination of some keys' values. The last key changes fastest. */
#ifndef LAM_MODEL_SWEEP_GRID_H
#define LAM_MODEL_SWEEP_GRID_H

#include "base/string_list.h"

enum { LAM_MAX_VARIED_KEYS = 8 };

typedef struct lam_settings {
    lam_strings keys, values[LAM_MAX_VARIED_KEYS];
    size_t count;
} lam_settings;

/* From texts such as "layers.0.size=[10,10],[20,20]". Release the settings whether or not this
 * succeeds. */
bool lam_settings_read(const char *const *variations, size_t count, lam_settings *settings,
                       lam_error *err);
void lam_settings_release(lam_settings *settings);

const char *lam_setting_value(const lam_settings *settings, size_t setting, size_t key);
bool lam_setting_apply(const lam_settings *settings, size_t setting, lam_config *config,
                       lam_error *err);
/* Whether it reads or scales the data otherwise than the setting before it. */
bool lam_setting_changes_data(const lam_settings *settings, size_t setting);

#endif
