/* What a sample of hot code is taken to cost. */
#include "analysis/compensate/interrupts.h"

#include "support/test.h"

TEST(an_interrupt_costs_what_its_gap_has_over_the_one_that_a_sample_would_hit)
{
    struct interrupts interrupts = {0};
    double cost = 0;

    /* Three quarters of the time are in gaps of 3000 ns, so a sample hits 2500 ns on average. */
    for (int i = 0; i < 100; i++)
        interrupts_add_plain_gap(&interrupts, i % 2 ? 1000 : 3000);
    interrupts_add_plain_gap(&interrupts, 1e9);
    for (int i = 0; i < 99; i++)
        cost = interrupts_cost(&interrupts, 22500, 1);
    ck_assert_double_eq_tol(cost, 0.99 * 20000, 0.01);
    ck_assert_double_eq_tol(interrupts_cost(&interrupts, 1e9, 200), 200 * cost, 0.01);
}

TEST(between_distant_events_an_interrupt_is_not_known)
{
    struct interrupts interrupts = {0};

    interrupts_add_plain_gap(&interrupts, 1e6);
    ck_assert_double_eq(interrupts_cost(&interrupts, 1e6, 1), 0);
}
