/* How two hosts differ, and which of many are the odd ones. */
#pragma once

#include "inventory/fleet.h"

/* The pair_ functions show two hosts, as "first -> second". The splits_ functions show any other number. */
void pair_text(struct buf *out, struct splits splits, struct strv hosts, bool unfolded);
void pair_json(json_t *root, struct splits splits, struct strv hosts);
void splits_text(struct buf *out, struct splits splits, bool names_products, bool unfolded);
void splits_json(json_t *root, struct splits splits);
