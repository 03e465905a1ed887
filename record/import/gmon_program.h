/* The program that a gmon.out belongs to, which the file neither names nor identifies. */
#pragma once

#include "record/import/source.h"

struct gmon_program {
	struct module *module;
	size_t word_size;
	bool swap; /* its byte order is not this machine's */

	/* Private. */
	GElf_Ehdr header;
	struct sites *sites;
	struct naming *naming;
};

/* Opens the file that --exe names. Use it only until the first sample is added. */
int gmon_program_open(struct gmon_program *program, struct saved_input *input, struct error *err);

/* Whether a histogram of these addresses can be the program's. */
bool gmon_program_fits_range(const struct gmon_program *program, uint64_t low, uint64_t high,
			     bool is_from_libc);

/* False if addr is outside the program, or if its code is known to have no call just before. */
bool gmon_program_may_return_to(const struct gmon_program *program, uint64_t addr);

/* The function at addr. As in gprof, padding belongs to the function before it. */
const struct site *gmon_program_function(struct gmon_program *program, uint64_t addr);

/* The function that called callee, given a return address that mcount has rounded down. */
const struct site *gmon_program_caller(struct gmon_program *program, uint64_t rounded_addr,
				       const struct site *callee);
