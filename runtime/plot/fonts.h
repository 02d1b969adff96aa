/* Where lettering finds its fonts. */
#ifndef LAM_PLOT_FONTS_H
#define LAM_PLOT_FONTS_H

/* To be called before Pango is. The system's fontconfig finds the system's fonts by itself; the
 * wheel brings its own of both, and cmake/wheel/fonts.c introduces them. */
#ifdef LAMINA_BUNDLED
void lam_fonts_prepare(void);
#else
static inline void lam_fonts_prepare(void)
{
}
#endif

#endif
