/* Turns self counts and arcs between places in code into a session's samples, through
 * lib/analysis/arcs.h. */
#pragma once

#include "lib/analysis/arcs.h"
#include "record/output/naming.h"
#include "record/session/session.h"

/* Groups sites into functions. It uses the naming, so it must finish before the first sample. */
struct function_finder {
	struct sites *sites;
	struct naming *naming;
	site_list known; /* private, by site */
};

void function_finder_deinit(struct function_finder *finder);

/* The site that stands for the function around a site. Code with no name stands for itself. */
const struct site *function_finder_get(struct function_finder *finder, const struct site *site);

struct place {
	const struct site *function;
	/* For a return address, the function that made the call, which may end just before it. */
	const struct site *calling_function;
};

/* Starts zeroed. The arcs' numbers come from estimate_place(). */
struct estimate {
	struct arcs arcs;

	/* Private. */
	VEC(struct place) places;
	struct intmap place_of_site;
};

void estimate_deinit(struct estimate *estimate);

/* The number of the place that a site identifies. */
uint32_t estimate_place(struct estimate *estimate, const struct site *site, struct place place);

/* Adds the samples. They are like the model, but for their stacks and repeats. */
int estimate_add_samples(const struct estimate *estimate, enum arc_weights kind,
			 const struct queued_sample *model, struct session *session,
			 struct error *err);
