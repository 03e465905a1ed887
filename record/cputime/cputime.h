/*
 * Makes a live recording of CPU time add up to what the kernel has counted. It gives the accounts
 * the figures that /proc has, while samplers give those of the threads that end.
 */
#pragma once

#include "record/samplers/sampler.h"

struct cputime;

/* Takes the place of the request's sink, and passes all on to that. The request must outlive it. */
struct cputime *cputime_create(struct sampling *request);
void cputime_destroy(struct cputime *self);

/* Call it as sampling starts. Where the weights are not CPU time, it and the rest do nothing. */
void cputime_start(struct cputime *self);

/* Call it many times a second, each time after a drain. */
void cputime_tick(struct cputime *self, uint64_t now_ns);

/* Call one just before the sampler stops, and the other just after. */
void cputime_read_last(struct cputime *self);
void cputime_finish(struct cputime *self);
