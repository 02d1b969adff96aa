/* What report.html adds to a run: bench_report CONFIG OUTPUT.html
 *
 * A run draws its plots anyway, so the page that is timed has none of them. The one that is written
 * is whole. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "views/report/report.h"

enum { ROUNDS = 5 };

static bool write_page(char *page, const char *path, size_t *size, lam_error *err)
{
    *size = page ? strlen(page) : 0;
    const bool ok = page && lam_file_write(path, page, *size, err);
    lam_free(page);
    return ok;
}

static bool time_report(lam_model *model, const char *path, double *seconds, lam_error *err)
{
    const clock_t start = clock();
    lam_html_report report;
    size_t size = 0;
    const bool ok = lam_html_begin(&report, model, err) &&
                    write_page(lam_html_finish(&report, err), path, &size, err);
    lam_html_release(&report);
    *seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    return ok;
}

int main(int argc, char **argv)
{
    lam_error err = {.message = "usage: bench_report CONFIG OUTPUT.html"};
    lam_config *config = NULL;
    lam_model *model = NULL;
    bool ok = argc == 3 && lam_config_load(argv[1], &config, &err) &&
              lam_model_create(config, NULL, &model, &err) &&
              lam_model_train(model, NULL, NULL, &err) && lam_model_refresh(model, &err);
    for (int round = 0; ok && round < ROUNDS; round++) {
        double seconds = 0;
        ok = time_report(model, argv[2], &seconds, &err);
        printf("%.3f s of CPU time\n", seconds);
    }
    size_t size = 0;
    ok = ok && write_page(lam_model_report(model, &err), argv[2], &size, &err);
    if (ok)
        printf("%.2f MB\n", (double)size / 1e6);
    else
        (void)fprintf(stderr, "%s\n", err.message);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
    return !ok;
}
