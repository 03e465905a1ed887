/*
 * Unwinds Go programs, whose threads move between a goroutine's stack, the scheduler's (g0) and the
 * signal handlers'. unwind/runtime.h describes the hooks.
 */
#pragma once

#include "record/unwind/runtime.h"

/* What a function does in Go's runtime. Those from GO_SWITCHES_STACK on need a step of their own.
 */
enum go_role {
	GO_NONE,
	GO_PLAIN,
	GO_INJECTED, /* a signal handler made it look as if the interrupted code had called it */
	GO_SWITCHES_STACK, /* and comes back, as systemstack and asmcgocall do */
	GO_LEAVES_STACK,   /* for good, so that it is a root, as mcall does */
	GO_CALLBACK,       /* from C */
};

/* The module's table of functions, or NULL. It lasts until the module is released. */
const struct go_table *go_table_of(struct module *module);

struct rule go_rule(struct module *module, uint64_t addr, bool is_return_addr, struct arena *arena);
bool go_step(struct sites *sites, struct unwind_frame *frame, site_list *frames,
	     enum stack_end *end);
/* Where the copies give out, it adds the callers that the kernel found by frame pointers. */
bool go_finish_walk(struct sites *sites, const struct address_space *space,
		    const struct sample_event *sample, uint64_t fp, site_list *frames);
enum stack_end go_correct_chain(struct sites *sites, site_list *frames, size_t first,
				enum stack_end end);
