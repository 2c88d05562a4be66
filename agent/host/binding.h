/* Binding this process, and what it executes, to the CPUs and memory beside some devices. */
#pragma once

#include "host/pci.h"

/* Never widens what the process was given. Returns warnings; with some, it has bound nothing. */
struct strv bind_beside(struct host *host, struct pci_list devices);
