/* Whether a device's vectors are crowded on a few of its CPUs, and where they should go instead. */
#pragma once

#include "resources/irq.h"

/* A CPU is crowded only if it has more than this many vectors of one device. */
#define FEW_VECTORS 8U

/* A seat records where one movable vector is now, and where it should go. */
struct seat {
	struct resource irq;
	struct cpuset cpus; /* the CPUs that the vector's interrupts may reach now */
	int cpu;            /* the CPU that the vector counts on; -1 if its mask goes beyond the allowed CPUs */
	int destination;    /* the CPU to move the vector to; -1 if it may stay */
};

/* A seating holds the seats of one device's vectors. */
struct seating {
	VEC(struct seat) seats;
	struct cpuset crowded;
	unsigned n_crowded; /* how many vectors are on the crowded CPUs */
};

/* Adds a seat for the vector. The mask is the state of its resource, or NULL if it cannot be moved and gets none. */
void seating_add(struct host *host, struct seating *seating, struct resource irq, const char *mask,
		 struct cpuset allowed);
/*
 * Finds the crowded CPUs of a device whose vectors should share the given CPUs. Each vector that must leave a crowded
 * CPU, or that is outside the allowed CPUs, gets the emptiest of the given CPUs as its destination. A tie goes to the
 * nearest CPU below the one whose index among the given CPUs is start.
 */
void seating_plan(struct seating *seating, struct cpuset cpus, unsigned start);
