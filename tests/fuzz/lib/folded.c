/* The reader of folded stacks and their metadata. */
#include "lib/formats/folded.h"
#include "lib/analysis/stable_names.h"
#include "lib/analysis/time_select.h"
#include "lib/formats/folded_times.h"
#include "lib/formats/folded_times_code.h"
#include "lib/formats/packed.h"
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

/* Most changes to a line of samples would fail its check, so each such line is given the right one.
 */
static struct buf with_right_checks(struct str input)
{
	uint64_t clock_hash = 0, stack_hash = 0;
	struct buf text = { 0 };

	while (input.len) {
		struct str line = str_split(&input, '\n'), code = line;

		buf_add(&text, line);
		if (times_is_clock_line(line))
			clock_hash = hash_after(0, line);
		else if (!str_starts_with(line, STR("#")))
			stack_hash = hash_after(
				clock_hash,
				str_trim(str_take(line, line.len - str_last_word(line).len)));
		else if (str_cut_prefix(&code, STR(TIMES_PREFIX " ")) &&
			 str_cut_suffix(&code, STR(TIMES_LINE_END)) && code.len >= CHECK_LEN)
			make_check(stack_hash, str_skip(code, CHECK_LEN),
				   text.data + text.len - code.len - 1);
		buf_add_char(&text, '\n');
	}
	return text;
}

/* Times that are accepted must survive being embedded in a report. */
static void read_times(struct str input, const struct fuzz_entry *entry)
{
	struct buf text = with_right_checks(input), packed = { 0 };
	struct folded_options options = { .keeps_times = true };
	struct time_range range = { true, true, fuzz_choices(input) >> 34, UINT64_MAX };
	struct profile profile, again;
	struct outline outline;
	struct error err;

	profile_init(&profile);
	profile_init(&again);
	if (folded_read((char *[]){ fuzz_file(buf_str(&text)), NULL }, &options, &profile, &err) ==
		    0 &&
	    profile.timeline.exists && select_range(&profile, &range, &err) == 0 &&
	    profile.stacks.count) {
		outline_init(&outline, &profile, NULL);
		packed_write(&profile, &outline, false, &packed);
		outline_deinit(&outline);
		fuzz_check(packed_read(buf_str(&packed), &again, &err) == 0 &&
			   again.timeline.exists);
	}
	profile_deinit(&profile);
	profile_deinit(&again);
	buf_deinit(&packed);
	buf_deinit(&text);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "stacks", "tests/golden/pcollapse/cases/*.folded", read_folded },
	{ "times", "tests/golden/timeline.folded", read_times },
	{ 0 },
};
