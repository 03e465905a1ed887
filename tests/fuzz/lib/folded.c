/* The reader of folded stacks and their metadata. */
#include "lib/formats/folded.h"
#include "lib/analysis/stable_names.h"
#include "lib/profile/frame_kinds.h"
#include "tests/fuzz/fuzz.h"

static bool check_line(const struct folded_line *line, void *context)
{
	fuzz_check(line->stack.len && !str_find_char(line->stack, '\n'));
	return true;
}

static void read_folded(struct str input, const struct fuzz_entry *entry)
{
	struct folded_options options = { .order = fuzz_choices(input) % 3 };
	struct error err = { "" };
	struct buf line = { 0 };
	struct meta again = { 0 };
	struct profile profile;

	profile_init(&profile);
	if (folded_read((char *[]){ fuzz_file(input), NULL }, &options, &profile, &err) < 0 ||
	    (fuzz_choices(input) & 0x100 && stable_names_apply(&profile, &err) < 0) ||
	    folded_visit(&profile, check_line, NULL, &err) < 0)
		fuzz_check(err.text[0]);
	else
		meta_format(&profile.meta, &line);
	frame_kinds_prune(&profile);
	if (line.len)
		fuzz_check(meta_join_line(&again, str_trim(str_take(buf_str(&line), line.len - 1)),
					  &err) == META_JOINED);
	meta_deinit(&again);
	buf_deinit(&line);
	profile_deinit(&profile);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "stacks", "tests/golden/pcollapse/cases/*.folded", read_folded },
	{ 0 },
};
