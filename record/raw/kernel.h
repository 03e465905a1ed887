/* What a raw recording keeps of the running kernel, so that its frames can be named elsewhere. */
#pragma once

#include "lib/base/intmap.h"
#include "record/raw/encoder.h"

/* Starts zeroed. */
struct raw_kernel {
	/* For the thread that writes. The text is empty if the kernel hides its addresses. */
	struct buf kallsyms;
	struct build_id id;

	/* For the thread that samples, until it is done. */
	struct intmap is_seen;
	VEC(uint64_t) addresses;
};

void raw_kernel_deinit(struct raw_kernel *kernel);

void raw_kernel_note_sample(struct raw_kernel *kernel, const struct sample_event *sample);

/* Reads the symbols, which takes a while, and adds the mappings of the kernel and its modules. */
void raw_kernel_describe(struct raw_kernel *kernel, struct fields *to, const struct origin *origin);

/* The lines of kallsyms that name all addresses in the samples. The caller frees them. */
struct buf raw_kernel_sampled_symbols(const struct raw_kernel *kernel);
