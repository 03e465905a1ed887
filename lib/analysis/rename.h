/* Renames frames by a function of their text, which is called once for each distinct name. */
#pragma once

#include "lib/profile/profile.h"

/* Adds the new text of the name with that id to *text, which is empty. False keeps the name. */
typedef bool name_rewriter(const void *context, uint32_t id, struct str name, struct buf *text);

/* Adds the new names to the table, and returns the new id for each old one. The caller frees it. */
uint32_t *rename_map(struct strtab *names, name_rewriter *rewrite, const void *context);

/* Also merges the stacks that become equal. */
int rename_frames(struct profile *profile, name_rewriter *rewrite, const void *context,
		  struct error *err);
