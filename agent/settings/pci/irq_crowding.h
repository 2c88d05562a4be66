/* Whether a device's vectors are crowded on a few of its CPUs, and where they should go instead. */
#pragma once

#include "resources/irq.h"

/* A device with no more vectors than this is never crowded, and no CPU is with no more of one device's. */
#define FEW_VECTORS 8U

struct seat {
	struct resource irq;
	struct cpuset cpus; /* those that its interrupts may reach now */
	int cpu;            /* the one that it is counted on; -1 if its mask is not among the allowed CPUs */
	int destination;    /* -1 if it may stay */
};

struct seating {
	VEC(struct seat) seats;
	struct cpuset crowded;
	unsigned n_crowded; /* vectors on those CPUs */
};

/* Gives the vector a seat, if it can be moved. The mask is the state of its resource. */
void seating_add(struct host *host, struct seating *seating, struct resource irq, const char *mask,
		 struct cpuset allowed);
/*
 * Finds the crowded CPUs, for a device that has those CPUs to share out. Each vector that must leave one, or that is
 * not among the allowed CPUs, gets the emptiest of the device's; of equal ones, the nearest below the one at that
 * index.
 */
void seating_plan(struct seating *seating, struct cpuset cpus, unsigned start);
