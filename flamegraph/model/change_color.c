#include "flamegraph/model/change_color.h"

#include <math.h>

#define GREW_LEAST 0xfdd0a0
#define GREW_MOST 0xee6a30
#define SHRANK_LEAST 0xa8d4ff
#define SHRANK_MOST 0x3884e6

color change_color(struct change change)
{
	double before = weight_to_double(change.before), after = weight_to_double(change.after);

	if (!change_is_clear(change))
		return CHANGE_GREY;

	double depth = fmin(1, 2 * (1 - fmin(before, after) / fmax(before, after)));
	if (change.verdict == VERDICT_GREW)
		return color_mix(GREW_LEAST, GREW_MOST, depth);
	return color_mix(SHRANK_LEAST, SHRANK_MOST, depth);
}
