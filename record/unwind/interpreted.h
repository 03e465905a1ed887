/* Puts an interpreter's calls into a native stack, in place of the frames of its evaluation loop.
 */
#pragma once

#include "lib/base/strtab.h"
#include "record/unwind/unwind.h"

/* The native stack of a sample: the end of a list of frames, from the leaf on. */
struct native_stack {
	site_list *frames;
	size_t first;
	const stack_pointer_list *stack_pointers;
	enum stack_end *end;
};

/* Starts zeroed, but for the first group. */
struct interpreted {
	struct sites *sites;
	struct module *module; /* for the calls' sites, */
	const char *place;     /* and what is printed as their module */
	bool (*is_loop)(void *context, const struct site *site);
	void *context;

	const char *problem; /* the last CALL_UNSUPPORTED's text, or NULL */

	/* Private. */
	struct strtab calls;
	site_list call_sites; /* in the same order */
	site_list native;
};

void interpreted_deinit(struct interpreted *self);

/* Takes a sample's calls, as in model/calls.h. */
void interpreted_merge(struct interpreted *self, struct str calls, struct native_stack stack);
