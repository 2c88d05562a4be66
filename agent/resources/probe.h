/* A probe is a finding that was made while a setting was expanded. Nothing can be written to it. */
#pragma once

#include "resources/resource.h"

extern const struct resource_kind probe_kind;

struct resource probe_resource(struct finding finding);
