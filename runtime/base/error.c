#include "base/error.h"

#include <stdio.h>

void lam_error_vset(lam_error *err, lam_status code, lam_place place, const char *format,
                    va_list arguments)
{
    /* Built aside, because a caller may quote the old message in the new one. */
    lam_error fresh = {.code = code};
    lg_text text = lg_text_over(fresh.message, sizeof fresh.message);
    lg_vdiagnose(&text, place, "error", format, arguments);
    *err = fresh;
}

void lam_error_set(lam_error *err, lam_status code, lam_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lam_error_vset(err, code, place, format, arguments);
    va_end(arguments);
}

void lam_notify(const lam_listener *listener, lam_severity severity, const char *format, ...)
{
    if (!listener || !listener->hear)
        return;
    char message[LAM_MESSAGE_SIZE];
    lg_text text = lg_text_over(message, sizeof message);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    lg_text_blank_controls(&text, 0, true);
    listener->hear(severity, message, listener->user);
}
