#include "lib/cli/option_values.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/weight.h"

static bool parse_cpu_span(struct str text, struct cpu_span *span)
{
	bool is_range = str_find_char(text, '-') != NULL;
	struct str first_text = str_trim(str_split(&text, '-'));
	uint64_t first, last;

	if (!str_to_u64(first_text, &first) ||
	    !str_to_u64(is_range ? str_trim(text) : first_text, &last) || first > last ||
	    last > INT32_MAX)
		return false;
	*span = (struct cpu_span){ (uint32_t)first, (uint32_t)last };
	return true;
}

int option_cpu_list(const char *value, void *target, struct error *err)
{
	struct str rest = str_from(value);
	struct cpu_span span;

	do {
		if (!parse_cpu_span(str_split(&rest, ','), &span))
			return error_set(err, "expected CPU numbers and ranges, such as 0,2-3");
		vec_push((cpu_list *)target, span);
	} while (rest.len);
	return 0;
}

/* Leaves *ns alone if the text is empty. */
static bool parse_seconds(struct str text, uint64_t *ns)
{
	struct weight seconds;

	text = str_trim(text);
	if (!text.len)
		return true;
	if (weight_parse(text, &seconds) != WEIGHT_VALID || seconds.whole >= UINT64_MAX / NS_PER_S)
		return false;
	*ns = seconds.whole * NS_PER_S + seconds.fraction / (WEIGHT_ONE / NS_PER_S);
	return true;
}

struct time_range time_range_on_clock(const struct time_range *range, uint64_t origin_ns)
{
	struct time_range moved = *range;
	uint64_t left_ns = UINT64_MAX - origin_ns;

	moved.start_ns = range->has_start ? origin_ns + MIN(range->start_ns, left_ns) : 0;
	moved.end_ns = origin_ns + MIN(range->end_ns, left_ns);
	return moved;
}

int option_time_range(const char *value, void *target, struct error *err)
{
	struct time_range range = { .is_set = true, .end_ns = UINT64_MAX };
	struct str end = str_from(value);
	struct str start = str_split(&end, ',');

	if (!strchr(value, ',') || !parse_seconds(start, &range.start_ns) ||
	    !parse_seconds(end, &range.end_ns))
		return error_set(err, "expected START,END in seconds, such as 0.5,2 or 10,");
	if (range.start_ns >= range.end_ns)
		return error_set(err, "END must be later than START");
	range.has_start = str_trim(start).len > 0;
	*(struct time_range *)target = range;
	return 0;
}
