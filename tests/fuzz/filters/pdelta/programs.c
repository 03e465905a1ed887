/* Commands and names in which pdelta looks for a program. A form feed parts the two profiles. */
#include "filters/pdelta/programs.h"
#include "lib/formats/folded.h"
#include "tests/fuzz/fuzz.h"

static int read_side(struct str text, struct profile *profile, struct error *err)
{
	struct folded_options options = { .columns = COLUMNS_ONE, .order = ORDER_MERGE };

	return folded_read((char *[]){ fuzz_file(text), NULL }, &options, profile, err);
}

static void match(struct str input, const struct fuzz_entry *entry)
{
	struct str first = str_split(&input, '\f');
	struct error err = { "" };
	struct profile before, after;

	profile_init(&before);
	profile_init(&after);
	if (read_side(first, &before, &err) < 0 || read_side(input, &after, &err) < 0 ||
	    programs_match(&before, &after, &err) < 0)
		fuzz_check(err.text[0]);
	profile_deinit(&before);
	profile_deinit(&after);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "programs", "", match },
	{ 0 },
};
