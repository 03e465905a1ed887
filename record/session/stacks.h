/* Finds a sample's frames, by whatever means its event was recorded with. */
#pragma once

#include "record/process/tasks.h"
#include "record/unwind/unwind.h"

struct stack_builder {
	const struct unwind_context *unwind;
	struct modules *modules;
	const struct address_space *kernel_modules;
	const struct process *process;
	site_list *frames;
};

/* Adds the frames, leaf first: the kernel's, and then those of user code. */
struct unwind_result stacks_add_frames(const struct stack_builder *builder,
				       const struct sample_event *sample);
