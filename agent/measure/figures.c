#include "measure/measure.h"

const struct metric_row metrics[] = {
	[METRIC_WAKEUP_MEDIAN] = { "wakeup_median", "us", "Wake-up after idling, median" },
	[METRIC_WAKEUP_P99] = { "wakeup_p99", "us", "Wake-up after idling, 99th percentile" },
	[METRIC_FIRST_TOUCH] = { "first_touch", "GB/s", "First touch, as a program gets it" },
	[METRIC_FIRST_TOUCH_SMALL] = { "first_touch_small", "GB/s", "First touch, refusing huge pages" },
	[METRIC_FIRST_TOUCH_HUGE] = { "first_touch_huge", "GB/s", "First touch, asking for huge pages" },
	[METRIC_MEMORY_READ] = { "memory_read", "GB/s", "Reading memory" },
	[METRIC_COPY_TO_GPU] = { "copy_to_gpu", "GB/s", "To the GPU" },
	[METRIC_COPY_FROM_GPU] = { "copy_from_gpu", "GB/s", "From the GPU" },
	[METRIC_ROUND_TRIP] = { "round_trip", "us", "Round trip" },
};

const char *figure_name(const struct figure *figure)
{
	const char *name = metrics[figure->metric].name;

	return figure->target ? str_fmt("%s %s", name, figure->target) : name;
}

struct figure *measurement_add(struct measurement *measurement, enum metric metric, const char *target, double value)
{
	VEC_PUSH(measurement->figures, { metric, target, value, .gpu = -1, .cpu_node = -1, .memory_node = -1 });
	return &measurement->figures.at[measurement->figures.n - 1];
}
