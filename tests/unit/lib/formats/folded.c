/* The reader and the writer of folded text, and the profile between them. */
#include "lib/formats/folded.h"
#include "tests/unit/lib/memory_file.h"

static struct error err;

static int read_text(struct str text, enum folded_order order, struct profile *profile)
{
	struct folded_options options = { .strict = true, .order = order };
	struct memory_file file;

	memory_file_init(&file, text);
	profile_init(profile);

	int status = folded_read((char *[]){ file.path, NULL }, &options, profile, &err);
	memory_file_deinit(&file);
	return status;
}

/* Also ends the profile's life. */
static void check_writes(struct profile *profile, struct str expected)
{
	struct buf written = { 0 };
	struct memory_file file;
	struct output out;

	memory_file_init(&file, STR(""));
	assert_int_equal(output_open(&out, file.path, &err), 0);
	assert_int_equal(folded_write(profile, &out, &err), 0);
	assert_int_equal(output_commit(&out, &err), 0);
	assert_int_equal(read_whole_file(file.path, &written), 0);
	if (!str_equal(buf_str(&written), expected))
		fail_msg("wrote \"%.*s\", not \"%.*s\"", STR_BRIEF(buf_str(&written)),
			 STR_BRIEF(expected));
	buf_deinit(&written);
	memory_file_deinit(&file);
	profile_deinit(profile);
}

static void check_becomes(const char *text, const char *expected)
{
	struct profile profile;

	if (read_text(str_from(text), ORDER_FROM_META, &profile) < 0)
		fail_msg("%s", err.text);
	check_writes(&profile, str_from(expected));
}

static void check_fails(const char *text, const char *message)
{
	struct profile profile;

	assert_int_equal(read_text(str_from(text), ORDER_FROM_META, &profile), -1);
	assert_contains(err.text, message);
	profile_deinit(&profile);
}

static void stacks_merge_and_sort_as_text(void **state)
{
	check_becomes("f;g 1\nf.cold 2\nfz 3\nf 4\nf;g 0.5", "f 4\nf.cold 2\nf;g 1.5\nfz 3\n");
	check_becomes("operator new;a b\t 3 \r\n", "operator new;a b 3\n");
	check_becomes("a;;b 1\na; 2\n;a 3\n", ";a 3\na 2\na;;b 1\n");
	check_becomes("a\rb 1\n", "a\rb 1\n");
	check_becomes("b 1\ra 2\r", "a 2\nb 1\n");
}

static void two_numbers_on_every_line_make_a_differential(void **state)
{
	check_becomes("a 1 2\na 1 3\na\t0.5  0\nb; 1 1\n", "a 2.5 5\nb 1 1\n");
	check_becomes("thread 12 1\nthread 12 2\nmain 4\n", "main 4\nthread 12 3\n");
	check_becomes("thread 12 1 2\nthread 12 3 4\n", "thread 12 4 6\n");
	check_becomes("12 1\n12 2\n", "12 3\n");
	check_becomes("  12 1\n  12 2\n", "12 3\n");
	check_becomes(" 12 1\na; ; 1 2\n; 1 1\n", "[unknown] 13 2\na 1 2\n");
	check_becomes("pid -1 5\nmain -0\n", "main 0\npid -1 5\n");
	check_becomes("a;12 1\na;12 2\n", "a;12 3\n");
}

static void metadata_settles_a_doubtful_file(void **state)
{
	check_becomes("# pflame {\"weight\":3}\nthread 12 1\nthread 12 2\n",
		      "# pflame {\"version\":1,\"weight\":3}\nthread 12 3\n");
	check_fails("# pflame {\"before\":{}}\na 1 2\nb 3\n", "only 1 of 2 lines");
}

static void errors_name_the_line_and_the_cause(void **state)
{
	check_fails("a 1\n\nb\n", ":3: expected a stack and then its weight");
	check_fails("a 1\nb -1\n", ":2: a weight is negative");
	check_fails("a 1 2\nb -1 2\n", "\"b -1\": the BEFORE weight is negative");
	check_fails(" 1\n 2\n", "no line has a stack");
	check_fails("a 18446744073709551616\n", ":1: the weight is more than");
	check_fails("a 18446744073709551615\na 1\n", ":2: the weights add up");
	check_fails("a 18446744073709551615 1\na 1 1\n", "the weights add up");
	check_fails("", "empty");
	check_fails("# nothing\n", "only comments");
}

static void add_stack(struct profile *profile, const char *frames, uint64_t weight)
{
	struct stack stack = { .node = TREE_ROOT, .weight = weight_of(weight) };

	for (struct str rest = str_from(frames); rest.len;)
		stack.node = profile_child(profile, stack.node, str_split(&rest, ';'));
	assert_int_equal(profile_add(profile, stack, &err), 0);
}

static void a_root_never_turns_its_line_into_a_comment(void **state)
{
	struct profile profile;

	profile_init(&profile);
	add_stack(&profile, "#a;#b", 1);
	add_stack(&profile, "_#a;#b", 2);
	add_stack(&profile, "A", 4);
	check_writes(&profile, STR("A 4\n_#a;#b 3\n"));
}

static void a_stack_of_one_blank_frame_can_be_read_again(void **state)
{
	struct profile profile;

	profile_init(&profile);
	add_stack(&profile, ";", 1);
	add_stack(&profile, " ", 2);
	add_stack(&profile, ";a", 4);
	check_writes(&profile, STR(";a 4\n_ 3\n"));
}

static void renaming_merges_and_totals_include_callees(void **state)
{
	struct profile profile;

	assert_int_equal(read_text(STR("m;a;x 1\nm;b;x 2\nm 4\n"), ORDER_MERGE, &profile), 0);
	/* The names are m, a, x and b. */
	assert_int_equal(profile_rename(&profile, (uint32_t[]){ 0, 1, 2, 1 }, &err), 0);

	uint32_t m = profile_child(&profile, TREE_ROOT, STR("m"));
	uint32_t a = profile_child(&profile, m, STR("a"));
	struct weight *totals = profile_totals(&profile, SIDE_AFTER, &err);
	assert_int_equal(totals[TREE_ROOT].whole, 7);
	assert_int_equal(totals[a].whole, 3);
	assert_null(profile_stack_at(&profile, a));
	free(totals);
	check_writes(&profile, STR("m 4\nm;a;x 3\n"));
}

/* A line, in the model: a list that is merged and sorted as plain text. */
struct line {
	struct str stack;
	uint64_t weight;
};

static int compare_lines(const void *a, const void *b)
{
	return str_compare(((const struct line *)a)->stack, ((const struct line *)b)->stack);
}

/* Often continues the last one, as real lines do, to try the reader's memory of that. */
static void change_stack(struct buf *stack, uint64_t *seed)
{
	static const char bytes[] = { ';', ';', 'a', 'b', '.', ' ', '\0', '\xff', '<' };

	stack->len = random_below(seed, (uint32_t)stack->len + 1);
	if (!stack->len)
		buf_add(stack, STR("root"));
	for (uint32_t n = random_below(seed, 6); n; n--)
		buf_add_char(stack, bytes[random_below(seed, sizeof(bytes))]);
	while (is_blank(stack->data[stack->len - 1]) || stack->data[stack->len - 1] == ';')
		stack->len--;
}

static void format_lines(struct buf *text, const struct line *lines, size_t count, bool merge)
{
	uint64_t sum = 0;

	text->len = 0;
	for (size_t i = 0; i < count; i++) {
		sum += lines[i].weight;
		if (merge && i + 1 < count && !compare_lines(&lines[i], &lines[i + 1]))
			continue;
		buf_add(text, lines[i].stack);
		buf_add_char(text, ' ');
		buf_add_u64(text, sum);
		buf_add_char(text, '\n');
		sum = 0;
	}
}

static void random_stacks_match_the_model(void **state)
{
	struct buf stack = { 0 }, text = { 0 }, expected = { 0 };
	struct arena arena = { 0 };
	static struct line lines[20000];
	struct profile profile;
	uint64_t seed = 1;

	for (size_t count = 1; count <= ARRAY_LEN(lines); count += count / 2 + 1) {
		for (size_t i = 0; i < count; i++) {
			change_stack(&stack, &seed);
			lines[i].stack = arena_copy_str(&arena, buf_str(&stack));
			lines[i].weight = random_below(&seed, 1000);
		}
		format_lines(&text, lines, count, false);

		format_lines(&expected, lines, count, true);
		assert_int_equal(read_text(buf_str(&text), ORDER_KEEP, &profile), 0);
		check_writes(&profile, buf_str(&expected));

		qsort(lines, count, sizeof(*lines), compare_lines);
		format_lines(&expected, lines, count, true);
		assert_int_equal(read_text(buf_str(&text), ORDER_MERGE, &profile), 0);
		check_writes(&profile, buf_str(&expected));
	}
	buf_deinit(&stack);
	buf_deinit(&text);
	buf_deinit(&expected);
	arena_deinit(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_merge_and_sort_as_text),
		cmocka_unit_test(two_numbers_on_every_line_make_a_differential),
		cmocka_unit_test(metadata_settles_a_doubtful_file),
		cmocka_unit_test(errors_name_the_line_and_the_cause),
		cmocka_unit_test(a_root_never_turns_its_line_into_a_comment),
		cmocka_unit_test(a_stack_of_one_blank_frame_can_be_read_again),
		cmocka_unit_test(renaming_merges_and_totals_include_callees),
		cmocka_unit_test(random_stacks_match_the_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
