#include "analysis/diff/noise.h"

#include <math.h>

#define CONFIDENCE 0.95
#define NORMAL_QUANTILE 1.96 /* for that confidence */
#define ANGLE_STEP 0.01      /* for one degree of freedom */

/* The quantile of Student's t for any real `degrees` from 1. With t = sqrt(degrees) tan(angle), the
 * density is a power of the angle's cosine. This integrates that in steps until it has the
 * confidence. */
static double student_quantile(double degrees)
{
    double whole = sqrt(M_PI) / 2 * exp(lgamma(degrees / 2) - lgamma((degrees + 1) / 2));
    double step = ANGLE_STEP / sqrt(degrees), missing = CONFIDENCE * whole;

    for (int i = 0;; i++) {
        double density = pow(cos((i + 0.5) * step), degrees - 1);
        if (!(density * step < missing))
            return sqrt(degrees) * tan(i * step + missing / density);
        missing -= density * step;
    }
}

static double variance(const struct timing *timing)
{
    long double deviations = timing->sum_of_squares - timing->sum * timing->sum / timing->runs;

    return fmax(0, (double)(deviations / (timing->runs - 1)));
}

/* Welch's interval. A single run is taken to vary as the other side's repeats do. */
static double margin_of_repeats(const struct timing *a, const struct timing *b)
{
    double runs_a = (double)a->runs, runs_b = (double)b->runs;

    if (a->runs == 1 && b->runs == 1)
        return NAN;
    if (a->runs == 1)
        return margin_of_repeats(b, a);
    if (b->runs == 1)
        return student_quantile(runs_a - 1) * sqrt(variance(a) * (1 + 1 / runs_a));
    double of_a = variance(a) / runs_a, of_b = variance(b) / runs_b, both = of_a + of_b;
    if (both == 0)
        return 0;
    return sqrt(both) * student_quantile(both * both /
                                         (of_a * of_a / (runs_a - 1) + of_b * of_b / (runs_b - 1)));
}

/* The variance of a count of samples is the count. */
static double sampling_variance(const struct timing *timing)
{
    return timing->samples > 0 ? (double)(pow(timing_mean(timing), 2) / timing->samples) : 0;
}

double noise_margin(const struct timing *a, const struct timing *b)
{
    double margin = margin_of_repeats(a, b);

    if (a->samples + b->samples == 0)
        return margin;
    /* The spread of repeats includes that of the samples, but a few may agree by chance. */
    return fmax(margin, NORMAL_QUANTILE * sqrt(sampling_variance(a) + sampling_variance(b)));
}
