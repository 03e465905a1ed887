/*
 * The costs in a callgrind file, and the stacks that follow from them. What the file calls a
 * function is a context: "name'LEVEL'caller'caller", with a level of recursion, and with as many
 * callers as --separate-callers asked for. Where those reach a root, the stack is exact.
 */
#pragma once

#include "collapse/arc_groups.h"

#define CONTEXT_NONE UINT32_MAX

/* Each is an id in contexts->texts. */
struct context_name {
	uint32_t object, file, name;
};

struct contexts {
	struct sink *sink;
	struct strtab texts; /* id 0 is the empty text */
	struct arc_groups groups;
	bool names_are_plain; /* another program wrote the file, so a ' is part of a name */

	/* Private. */
	struct strtab keys, called_names, spellings;
	VEC(uint32_t) spelled;          /* the context of each spelling */
	VEC(struct last_use) last_uses; /* of each text */
	VEC(struct context) list;
	VEC(struct cost) costs;
	struct intmap cost_index, namesakes;
	frame_list frames;
	struct buf text;
};

void contexts_init(struct contexts *contexts, struct sink *sink);
void contexts_deinit(struct contexts *contexts);

/* is_defined says that its own costs follow, as opposed to those of a call to it. */
uint32_t contexts_find(struct contexts *contexts, struct context_name name, bool is_defined);

/* Stands for one line of a context, for self costs. file is an id in texts. */
uint32_t contexts_find_line(struct contexts *contexts, uint32_t context, uint32_t file,
			    uint64_t line);

/* The sum of all self costs must fit in 64 bits. */
void contexts_add_self(struct contexts *contexts, uint32_t group, uint32_t context, uint64_t cost);
void contexts_add_call(struct contexts *contexts, uint32_t group, uint32_t caller, uint32_t callee,
		       uint64_t cost);

/* Gives the sink every stack. */
int contexts_flush(struct contexts *contexts, struct error *err);
