/* The parts of the screen. Each is drawn afresh into its box, and registers its buttons. */
#ifndef VIEWER_PANELS_H
#define VIEWER_PANELS_H

#include "viewer.h"

enum { CHROME_COLOR = 0x151820, RAISED_COLOR = 0x232834, CHOSEN_COLOR = 0x1d3346 };
enum { WARNING_COLOR = 0xffb454, PROBLEM_COLOR = 0xff7a7a, GOOD_COLOR = 0x6fdc9c };
enum { PADDING = 14 };

bool draw_screen(viewer *self, lam_error *err);

void draw_toolbar(viewer *self, lam_box box);
void draw_status_bar(viewer *self, lam_box box);
void draw_view_list(viewer *self, lam_box box);
/* These two return the height that they used. */
double draw_parameters(viewer *self, lam_box box);
double draw_metrics(viewer *self, lam_box box, double row_height);
void draw_neuron(viewer *self, lam_box box);
void draw_slider(viewer *self, lam_box box);
/* Its card ends at `bottom`. Returns where it begins. */
double draw_prompt(viewer *self, double bottom);
void draw_hover(viewer *self);
void draw_messages(viewer *self);
void draw_help(viewer *self);

const char *phase_name(const viewer *self);

/* Widgets */

static inline lam_pen plain_pen(double size)
{
    return (lam_pen){.size = size, .color = lam_dark_theme.ink};
}

static inline lam_pen faint_pen(double size)
{
    return (lam_pen){.size = size, .color = lam_dark_theme.faint_ink};
}

/* Returns whether the pointer is on it. */
bool add_button(viewer *self, button added);
/* Draws a button's face and its label, which may be NULL. Returns the colour for an icon. */
lam_color draw_button(viewer *self, lam_box box, command action, const char *label);
lam_color draw_item_button(viewer *self, button drawn, const char *label);
void draw_card(lam_canvas *canvas, lam_box box, lam_color edge);
void draw_heading(lam_canvas *canvas, lam_box line, const char *text);

/* Clips to the box, and returns where the top of the list now lies. */
double begin_scrolling(lam_canvas *canvas, scroller *list, lam_box box);
void end_scrolling(lam_canvas *canvas, scroller *list, double bottom);

#endif
