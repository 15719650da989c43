// Something to profile: a cluster of stars under gravity, for about half a second. `make demo` records it.
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { STARS = 400, STEPS = 200 };

struct star {
    double position[3], velocity[3], force[3];
};

static struct star stars[STARS];

static double distance(const struct star *a, const struct star *b)
{
    double squares = 1e-3; // Keeps close encounters finite.
    for (int axis = 0; axis < 3; axis++)
        squares += (a->position[axis] - b->position[axis]) * (a->position[axis] - b->position[axis]);
    return sqrt(squares);
}

static void attract(struct star *a, struct star *b)
{
    double apart = distance(a, b), pull = 1 / (apart * apart * apart * STARS);
    for (int axis = 0; axis < 3; axis++) {
        double force = pull * (b->position[axis] - a->position[axis]);
        a->force[axis] += force;
        b->force[axis] -= force;
    }
}

static void sum_forces(void)
{
    for (int i = 0; i < STARS; i++)
        for (int j = 0; j < i; j++)
            attract(&stars[i], &stars[j]);
}

static void move(struct star *star, double time)
{
    for (int axis = 0; axis < 3; axis++) {
        star->velocity[axis] += star->force[axis] * time;
        star->position[axis] += star->velocity[axis] * time;
        star->force[axis] = 0;
    }
}

static double potential_energy(void)
{
    double energy = 0;
    for (int i = 0; i < STARS; i++)
        for (int j = 0; j < i; j++)
            energy -= 1 / (distance(&stars[i], &stars[j]) * STARS * STARS);
    return energy;
}

static double simulate(void)
{
    double deepest = 0;
    for (int step = 0; step < STEPS; step++) {
        sum_forces();
        for (int i = 0; i < STARS; i++)
            move(&stars[i], 0.002);
        if (step % 2 == 0)
            deepest = fmin(deepest, potential_energy());
    }
    return deepest;
}

int main(void)
{
    uint32_t seed = 1;
    for (int i = 0; i < STARS * 3; i++) {
        seed = seed * 1664525 + 1013904223;
        stars[i / 3].position[i % 3] = seed / 0x1p32;
    }
    printf("orbits: the lowest potential energy was %.3f\n", simulate());
    return 0;
}
