/* Finds the file of a module, makes sure that it is the one that ran, and places samples in it. */
#pragma once

#include "filters/pannotate/asm/samples.h"
#include "lib/symbols/frame_table.h"
#include "lib/symbols/symbolizer.h"

enum binary_state {
	BINARY_UNOPENED,
	BINARY_IDENTIFIED, /* the stream says which build ran, and this is it */
	BINARY_PLAUSIBLE,  /* the stream does not say, and nothing speaks against this one */
	BINARY_NONE,       /* the kernel, or generated code */
	BINARY_MISSING,
	BINARY_REFUSED,
};

/* Starts zeroed, and must not move once it is open. */
struct binary_file {
	enum binary_state state;
	const char *why_not;  /* for the listing, unless it is usable */
	struct error problem; /* if it is missing or refused */
	char *path;
	Elf *elf;
	struct symbolizer *symbolizer; /* of functions only */

	/* Private. */
	const struct samples *samples;
	const struct module *module;
	const struct debug_search *search;
	struct frame_table eh_frame;
	struct frame_finder finder;  /* zeroed until it is needed */
	struct intmap named_site_of; /* by tid, among the first sites_tried */
	uint32_t sites_tried;
	struct buf image;
};

/* Does nothing the second time. The arguments must outlive it. */
void binary_file_open(struct binary_file *file, const struct samples *samples,
		      const struct module *module, const struct debug_search *search);
void binary_file_close(struct binary_file *file);

static inline bool binary_file_is_usable(const struct binary_file *file)
{
	return file->state == BINARY_IDENTIFIED || file->state == BINARY_PLAUSIBLE;
}

void binary_file_refuse(struct binary_file *file, const char *evidence);

/* The file's own address of one of its module's sites. False if the stream does not tell. */
bool binary_file_place(struct binary_file *file, const struct site *site, uint64_t *ret);

/* Whether a site that names no module is in this one. */
bool binary_file_has_site(struct binary_file *file, const struct site *site);

/* The function at an address, by its symbol or its unwind table. The name may be empty. */
bool binary_file_function(struct binary_file *file, uint64_t address, struct symbol_match *ret);
