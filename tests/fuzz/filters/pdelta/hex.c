/* The numbers that pdelta -s takes out of names. */
#include "filters/pdelta/strip_hex.h"
#include "lib/formats/folded.h"
#include "tests/fuzz/fuzz.h"

static bool has_no_number(const struct folded_line *line, void *context)
{
	struct str rest = line->stack;

	for (const char *zero; (zero = str_find(rest, STR("0x")));) {
		rest = str_between(zero + strlen("0x"), str_end(rest));
		fuzz_check(!rest.len || !is_hex(rest.ptr[0]));
	}
	return true;
}

static void strip(struct str input, const struct fuzz_entry *entry)
{
	struct folded_options options = { .columns = COLUMNS_ONE, .order = ORDER_MERGE };
	struct error err = { "" };
	struct profile profile;

	profile_init(&profile);
	if (folded_read((char *[]){ fuzz_file(input), NULL }, &options, &profile, &err) < 0 ||
	    strip_hex(&profile, &err) < 0 || folded_visit(&profile, has_no_number, NULL, &err) < 0)
		fuzz_check(err.text[0]);
	profile_deinit(&profile);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "hex", "", strip },
	{ 0 },
};
