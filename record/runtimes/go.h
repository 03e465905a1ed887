/*
 * Unwinds Go programs, whose threads move between a goroutine's stack, the scheduler's (g0) and the
 * signal handlers'. The last three functions are for sites whose rule has a Go role.
 */
#pragma once

#include "record/unwind/unwind.h"

/* The module's table of functions, or NULL. It lasts until the module is released. */
const struct go_table *go_table_of(struct module *module);

/* RULE_NONE if the address is not Go's, or if its call-frame information will do. */
struct rule go_rule(struct module *module, uint64_t addr, bool is_return_addr, struct arena *arena);

/*
 * Turns the registers of a frame that may have switched stacks into its caller's, or says why the
 * walk ends. The frame is the last in *frames, and a caller that is passed over is added.
 */
bool go_step(struct sites *sites, struct unwind_frame *frame, site_list *frames,
	     enum stack_end *end);

/*
 * Where the copies give out, adds the callers that the kernel found by frame pointers. fp is that
 * of the last frame in *frames. Returns whether they reach a root.
 */
bool go_add_chain(struct sites *sites, const struct address_space *space,
		  const struct sample_event *sample, uint64_t fp, site_list *frames);

/* Corrects a stack, from that index on, that was found by frame pointers alone, and its end. */
enum stack_end go_correct_chain(struct sites *sites, site_list *frames, size_t first,
				enum stack_end end);
