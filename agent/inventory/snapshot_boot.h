/* The boot loader's files in a snapshot: only their command lines, and what hosttune has asked of them. */
#pragma once

#include "inventory/mirror.h"

void snapshot_boot(struct mirror *mirror);
