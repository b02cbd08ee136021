/* The C baseline: anytime Hedge against an adversary that gives loss 1 to the action drawn last.

   It keeps the realised and the expected regret, as Arena does, and checks nothing.
   Usage: hedge ACTIONS HORIZON. Prints CPU nanoseconds a round, the regret and the expected regret. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A float in [0, 1) from the top bits of a linear congruential generator with Knuth's MMIX constants. */
static double next_uniform(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (double)(*state >> 11) / 9007199254740992.0;
}

static int draw(const double *weights, int actions, double level) {
    int action = 0;
    for (double below = weights[0]; below <= level && action + 1 < actions; below += weights[action])
        action++;
    return action;
}

int main(int count, char **words) {
    int actions = count == 3 ? atoi(words[1]) : 0;
    long horizon = count == 3 ? atol(words[2]) : 0;
    if (actions < 2 || horizon < 1) {
        fputs("usage: hedge ACTIONS HORIZON, with at least 2 actions and 1 round\n", stderr);
        return 2;
    }
    double *totals = calloc(actions, sizeof *totals);
    double *weights = calloc(actions, sizeof *weights);
    double *losses = calloc(actions, sizeof *losses);
    double log_actions = log(actions), least = 0, realised = 0, expected = 0;
    uint64_t state = 1;
    int previous = -1; /* the first round is free */

    clock_t started = clock();
    for (long t = 1; t <= horizon; t++) {
        double rate = sqrt(8 * log_actions / t), sum = 0, weighted = 0;
        for (int a = 0; a < actions; a++) {
            weights[a] = exp(rate * (least - totals[a]));
            sum += weights[a];
        }
        for (int a = 0; a < actions; a++)
            losses[a] = a == previous;
        previous = draw(weights, actions, sum * next_uniform(&state));
        least = HUGE_VAL;
        for (int a = 0; a < actions; a++) {
            weighted += weights[a] * losses[a];
            totals[a] += losses[a];
            if (totals[a] < least)
                least = totals[a];
        }
        realised += losses[previous];
        expected += weighted / sum;
    }
    double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
    printf("%.2f %.0f %.3f\n", 1e9 * seconds / horizon, realised - least, expected - least);
    return 0;
}
