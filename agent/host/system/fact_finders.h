/* How each fact is told from a host. Each returns NULL if it cannot be. Only facts.c calls them. */
#pragma once

#include "host/host.h"

const char *fact_arch(struct host *host);
const char *fact_page_size(struct host *host);
const char *fact_product(struct host *host);
const char *fact_virtual(struct host *host);
const char *fact_cpu_vendor(struct host *host);
const char *fact_hostname(struct host *host);
const char *fact_cpus(struct host *host);
const char *fact_memory(struct host *host);
const char *fact_kernel(struct host *host);
