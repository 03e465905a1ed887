/*
 * --stat: counts beside the sampler, for the same target and the same time. Every function accepts
 * NULL, which stands for no counting.
 */
#pragma once

#include "record/samplers/sampler.h"

struct counting;

/*
 * What cannot be counted shows in the table, so it fails only for an event that makes no sense.
 * What the request points to outlives it.
 */
int counting_create(const struct sampling *request, struct counting **ret, struct error *err);
void counting_destroy(struct counting *self);

/* When sampling starts, or just before the exec from which it does. */
void counting_start(struct counting *self);
/* Call it many times a second. */
void counting_tick(struct counting *self, uint64_t now_ns);
void counting_stop(struct counting *self, uint64_t elapsed_ns);

/* To standard error, even under -q. */
void counting_print(const struct counting *self, const struct origin *origin);
