/* pannotate --asm: instructions with their costs, among their source lines. */
#pragma once

#include "filters/pannotate/listing.h"
#include "lib/elf/symbolizer_options.h"
#include "lib/fold/settings.h"

struct asm_options {
	const char *objdump; /* or NULL */
	struct symbolizer_options symbols;
	struct fold_settings fold;
};

/* Reads the sample stream from the NULL-terminated paths. Fails if the first function's binary is
 * refused. */
int asm_listing_write(char *const *paths, const struct listing_options *listing,
		      const struct asm_options *options, struct output *out, struct error *err);
