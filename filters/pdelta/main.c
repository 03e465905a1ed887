/* pdelta: sets two profiles side by side, as a differential. */
#include "filters/pdelta/normalize.h"
#include "filters/pdelta/programs.h"
#include "filters/pdelta/sides.h"
#include "filters/pdelta/strip_hex.h"
#include "filters/pdelta/unnamed.h"
#include "lib/analysis/comparison.h"
#include "lib/analysis/stable_names.h"
#include "lib/base/diag.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"
#include "lib/profile/comm.h"

/* With fewer, sharing no stack is no sign of a mistake. */
#define MANY_STACKS 10

static bool normalizes, strips_hex, stabilizes, drops_meta, has_one_column;

static const struct option_spec options[] = {
	{ "normalize", 'n', NULL, "scale BEFORE to the total of AFTER, to compare shares",
	  option_true, &normalizes },
	{ "stable-names", 0, NULL, "ignore addresses, clone suffixes, Rust hashes and pids",
	  option_true, &stabilizes },
	{ "strip-hex", 's', NULL, "turn each number such as 0x7f3c into 0x...", option_true,
	  &strips_hex },
	{ "no-meta", 0, NULL, "leave out the metadata line", option_true, &drops_meta },
	{ "no-diff", 0, NULL, "read only a line's last number as its weight", option_true,
	  &has_one_column },
	{ "strict", 0, NULL, "fail on a line that cannot be read", option_true,
	  &folded_flags.strict },
	{ "verbose", 'v', NULL, NULL, option_ignore, NULL },
	{ 0 },
};

static const struct tool tool = {
	.name = "pdelta",
	.operands = "BEFORE AFTER",
	.summary = "Compare two files of folded stacks, and write STACK BEFORE AFTER.\n",
	.examples = "  pdelta --stable-names old.folded new.folded | pflame > diff.svg\n"
		    "  pdelta -n short.folded long.folded | preport\n"
		    "  prec ./app | pcollapse | pdemangle | pdelta old.folded - | pflame\n",
	.options = { options },
};

static int read_side(struct side *side, char *path, struct error *err)
{
	side->name = strcmp(path, "-") == 0 ? "standard input" : path;

	char *warning = xasprintf("%s: the samples' times are dropped: a differential has none",
				  side->name);
	struct folded_options reading = {
		.strict = folded_flags.strict,
		.columns = has_one_column ? COLUMNS_ONE : COLUMNS_DETECT,
		.order = ORDER_MERGE,
		.times_warning = warning,
	};
	int status = folded_read((char *[]){ path, NULL }, &reading, &side->profile, err);

	free(warning);
	if (status < 0)
		return -1;
	if (side->profile.differential)
		return error_set(
			err,
			"%s: this is a differential already; give two ordinary profiles, or --no-diff if its frames merely end in numbers",
			side->name);
	/* A differential is coloured by change. */
	meta_remove(&side->profile.meta, META_FRAME_KINDS);
	return 0;
}

static int rename_side(struct side *side, const struct side *other, struct error *err)
{
	comm_copy_depth(&side->profile, &other->profile);
	if (stabilizes && stable_names_apply(&side->profile, err) < 0)
		return -1;
	return strips_hex ? strip_hex(&side->profile, err) : 0;
}

static void warn_if_disjoint(const struct profile *profile)
{
	vec_foreach (stack, &profile->stacks) {
		if (!weight_is_zero(stack->before) && !weight_is_zero(stack->weight))
			return;
	}
	if (profile->stacks.count >= MANY_STACKS)
		diag_warn("no stack is in both profiles; %s",
			  stabilizes ? "if the programs' names differ, use pcollapse --no-comm"
				     : "if pids or addresses differ, use --stable-names");
}

static int compare(struct side *before, struct side *after, struct error *err)
{
	struct profile *joined = &after->profile;
	struct weight scale = weight_of(1);

	if (sides_check_units(before, after, err) < 0 || rename_side(before, after, err) < 0 ||
	    rename_side(after, before, err) < 0 ||
	    programs_match(&before->profile, joined, err) < 0 ||
	    unnamed_match(&before->profile, joined, err) < 0 ||
	    sides_join(before, after, err) < 0 ||
	    (normalizes && normalize(joined, &scale, err) < 0))
		return -1;
	warn_if_disjoint(joined);
	if (drops_meta)
		meta_deinit(&joined->meta);
	/* Even a scale of 1, so that joining this to a scaled differential shows as a mixture. */
	if (meta_exists(&joined->meta))
		meta_set_number(&joined->meta, META_SCALE, scale);
	return 0;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	char **paths = call.operands;
	struct side before, after;
	struct output out;
	struct error err;

	if (!call.has_operands || !paths[1] || paths[2])
		tool_usage_error("expected two files, BEFORE and AFTER; one may be - for a pipe");
	if (strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0)
		tool_usage_error("only one of BEFORE and AFTER can be standard input");
	tool_open_output(&out, call.output_path);
	profile_init(&before.profile);
	profile_init(&after.profile);

	int status = read_side(&before, paths[0], &err);
	if (status == 0)
		status = read_side(&after, paths[1], &err);
	if (status == 0)
		status = compare(&before, &after, &err);
	profile_deinit(&before.profile);
	if (status == 0)
		status = folded_write(&after.profile, &out, &err);
	profile_deinit(&after.profile);
	return tool_finish(&out, status, &err);
}
