/* The file of --nameattr, whose lines are "name<TAB>key=value<TAB>key=value...". */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"
#include "lib/base/strtab.h"

/* Starts zeroed, which gives no frame any attribute. */
struct nameattr {
	struct strtab names;
	VEC(json_t *) objects; /* by the name's id */
	bool has_unknown_keys;
};

int nameattr_read(struct nameattr *table, const char *path, bool strict, struct error *err);
void nameattr_deinit(struct nameattr *table);

/*
 * The attributes for the element of a frame's box, or NULL: strings, under valid XML names. "title"
 * stands for the tooltip, and "xlink:href" makes the element a link.
 */
json_t *nameattr_find(const struct nameattr *table, struct str frame);
