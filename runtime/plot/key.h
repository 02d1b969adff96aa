/* Keys say what colours mean: a colour bar, or a legend of categories. */
#ifndef LAM_PLOT_KEY_H
#define LAM_PLOT_KEY_H

#include "plot/canvas.h"
#include "plot/figure.h"

/* The size of the text on keys and axes. */
#define LAM_SMALL_TEXT_SIZE 11.0

typedef enum lam_key_place { LAM_KEY_BESIDE, LAM_KEY_CLOSE_BESIDE, LAM_KEY_BELOW } lam_key_place;

/* The room that a panel's key needs, its gap included: a width beside it, or a height below it in
 * `line_width`. It is 0 for no key, and seldom changes with the values, so that a live figure
 * stands still. */
double lam_color_key_room(lam_canvas *canvas, const lam_panel *panel, lam_key_place place,
                          double line_width);
void lam_color_key_draw(lam_canvas *canvas, const lam_panel *panel, const lam_ramp *ramp,
                        lam_box box, lam_key_place place);

#endif
