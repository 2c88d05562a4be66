#pragma once

#include "engine/item.h"

/* Returns a line to append to report_labels(). Its label tells a broken node from one that is only untuned. */
const char *labels_of_health(enum truth healthy);
