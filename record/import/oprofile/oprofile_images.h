/* The images that an OProfile session names, and what their keys mean. */
#pragma once

#include "record/import/oprofile/oprofile_tree.h"
#include "record/import/source.h"

struct oprofile_image {
	/* Private. */
	struct module *module;
	uint64_t base;           /* a key plus this is what sites_get() takes */
	uint64_t code_offset;    /* where a file's code is mapped from */
	uint64_t high_bits;      /* of whole addresses, which arcs cut off */
	int64_t short_key_votes; /* for keys that count from there, less those against */
	bool has_addresses;      /* its keys are not offsets into its file */
};

/* The images of one sample file. Without arcs, the callee is NULL. */
struct oprofile_ends {
	struct oprofile_image *image, *callee;
};

struct oprofile_images {
	VEC(struct oprofile_ends) of_files; /* in the tree's order */

	/* Private. */
	struct saved_input *input;
	struct strtab names;
	VEC(struct oprofile_image *) by_name;
	struct arena arena;
};

/* Opens the binaries, and finds out how the session's writer counted offsets in them. */
void oprofile_images_init(struct oprofile_images *images, const struct oprofile_tree *tree,
			  struct saved_input *input);
void oprofile_images_deinit(struct oprofile_images *images);

/* The site for a key, or for half of an arc's. */
const struct site *oprofile_images_site(const struct oprofile_images *images,
					const struct oprofile_image *image, uint64_t key,
					bool is_return_addr);
