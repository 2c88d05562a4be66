/* Lets a writer finish the write in hand, and its journal, before it obeys SIGTERM, SIGINT or SIGHUP. */
#pragma once

#include "util/macro.h"

void interrupt_catch(void);
bool interrupted(void);
