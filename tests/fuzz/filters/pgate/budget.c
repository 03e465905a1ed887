/* pgate's budget file. */
#include "filters/pgate/budget.h"
#include "tests/fuzz/fuzz.h"

static void read_budget(struct str input, const struct fuzz_entry *entry)
{
	struct budget budget = { 0 };
	struct error err = { "" };

	if (budget_read(&budget, fuzz_file(input), &err) < 0) {
		fuzz_check(err.text[0]);
	} else {
		vec_foreach (limit, &budget.limits)
			fuzz_check(limit->most >= 0 && limit->most <= 1);
	}
	budget_deinit(&budget);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "budget", "", read_budget },
	{ 0 },
};
