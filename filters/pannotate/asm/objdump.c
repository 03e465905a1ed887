#include "filters/pannotate/asm/objdump.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "filters/pannotate/asm/excerpt.h"
#include "lib/io/subprocess.h"

#define MNEMONIC_COLUMNS 6
#define X86_PREFIXES "addr32 bnd cs data16 ds lock notrack rep repnz repz rex.W rex64"
/* Each is a section, and an ELF file has at most 65,279 without further tables. */
#define PIECES_AT_ONCE 4096

/* Cuts off "<f1a0+0x8>" and what follows it, and gives the address. */
static bool cut_label(struct str *text, uint64_t *ret)
{
	const char *open = str_find(*text, STR("<" EXCERPT_SYMBOL));
	uint64_t offset = 0;

	if (!open)
		return false;

	struct str rest = str_between(open + strlen("<" EXCERPT_SYMBOL), str_end(*text));
	if (!str_hex_to_u64(str_take_while(&rest, is_hex), ret))
		return false;

	bool is_below = str_cut_prefix(&rest, STR("-0x"));
	if ((is_below || str_cut_prefix(&rest, STR("+0x"))) &&
	    !str_hex_to_u64(str_take_while(&rest, is_hex), &offset))
		return false;
	*ret += is_below ? -offset : offset;
	*text = str_trim_right(str_between(text->ptr, open));
	return true;
}

static bool is_one_of(struct str word, const char *list)
{
	for (struct str rest = str_from(list); rest.len;) {
		if (str_equal(word, str_take_word(&rest)))
			return true;
	}
	return false;
}

/* Of an instruction that ends in an address. llvm-objdump takes any constant of MIPS for one. */
static enum reference reference_of(struct str text)
{
	struct str mnemonic = str_take_word(&text);
	struct str address = str_last_word(text);

	if (is_one_of(str_last_word(str_trim_right(str_take(text, text.len - address.len))),
		      "# @ ; //"))
		return REFERS_TO_DATA;
	while (is_one_of(mnemonic, X86_PREFIXES))
		mnemonic = str_take_word(&text);
	if (str_starts_with(mnemonic, STR("call")) ||
	    is_one_of(mnemonic, "bl blx bal balc brasl jal jalx"))
		return REFERS_BY_CALL;
	if (str_starts_with(mnemonic, STR("j")) || str_starts_with(mnemonic, STR("b")) ||
	    is_one_of(mnemonic, "cbz cbnz tbz tbnz loop loope loopne xbegin"))
		return REFERS_BY_JUMP;
	return REFERS_TO_NOTHING;
}

/* With one blank between words, and the operands in a column. */
static void add_words(struct buf *out, struct str text)
{
	struct str mnemonic = str_take_word(&text);

	buf_add(out, mnemonic);
	while (text.len && out->len < MNEMONIC_COLUMNS && !is_one_of(mnemonic, X86_PREFIXES))
		buf_add_char(out, ' ');
	while (text.len) {
		buf_add_char(out, ' ');
		buf_add(out, str_take_word(&text));
	}
}

/* "    15b4:\tjne    15a0 <f1590+0x10>" */
static bool parse_instruction(struct str line, struct code *code, struct buf *scratch)
{
	struct instruction instruction = { 0 };

	if (!str_hex_to_u64(str_take_while(&line, is_hex), &instruction.address) ||
	    !str_cut_prefix(&line, STR(":")) || instruction.address < code->start ||
	    instruction.address >= code->end ||
	    (code->list.count && instruction.address <= vec_last(&code->list).address))
		return false;
	line = str_trim(line);
	if (cut_label(&line, &instruction.target))
		instruction.reference = reference_of(line);
	scratch->len = 0;
	add_words(scratch, line);
	if (instruction.reference) {
		/* The two differ in how they write it, and LLVM's may give a distance. */
		while (scratch->len && !strchr(" ,", scratch->data[scratch->len - 1]))
			scratch->len--;
		buf_printf(scratch, "%" PRIx64, instruction.target);
	}
	instruction.text = arena_copy_str(&code->arena, buf_str(scratch));
	vec_push(&code->list, instruction);
	return true;
}

size_t objdump_parse(struct str text, const code_list *pieces)
{
	struct buf scratch = { 0 };
	struct code *code = NULL;
	size_t count = 0;

	while (text.len) {
		struct str line = str_trim(str_split(&text, '\n'));
		const char *section = str_find(line, STR(" " EXCERPT_SECTION));
		uint64_t index;

		/* The rest of a section's title is in the user's language. */
		if (section) {
			line = str_between(section + strlen(" " EXCERPT_SECTION), str_end(line));
			code = str_to_u64(str_take_while(&line, is_digit), &index) &&
					       index < pieces->count
				       ? pieces->items[index]
				       : NULL;
		} else if (code) {
			count += parse_instruction(line, code, &scratch);
		}
	}
	buf_deinit(&scratch);
	return count;
}

/* Returns 0, or -1; or 1, with an error too, if there is no such program. */
static int run(const char *program, struct str excerpt, const code_list *pieces, struct error *err)
{
	char *argv[] = { (char *)program, "-d", "-z", "--no-show-raw-insn", "/dev/stdin", NULL };
	struct buf text = { 0 }, messages = { 0 };
	int status = subprocess_run(argv, excerpt, &text, &messages), result = 0;
	struct str said = str_trim(buf_str(&messages));

	said = str_split(&said, '\n');
	if (status < 0) {
		result = errno == ENOENT ? 1 : -1;
		error_format(err, "cannot run %s: %s", program, strerror(errno));
	} else if (WIFSIGNALED(status)) {
		result = error_set(err, "%s died of signal %d", program, WTERMSIG(status));
	} else if (status || !objdump_parse(buf_str(&text), pieces)) {
		result = error_set(err, "%s cannot disassemble it%s%.*s", program,
				   said.len ? ": " : "", STR_BRIEF(said));
	}
	buf_deinit(&text);
	buf_deinit(&messages);
	return result;
}

static int run_any(const char *program, struct str excerpt, const code_list *pieces,
		   struct error *err)
{
	struct error second;
	int status = run(program ? program : "objdump", excerpt, pieces, err);

	if (!status || (!program && run("llvm-objdump", excerpt, pieces, &second) == 0))
		return 0;
	if (status > 0 && !program)
		return error_set(err, "%s; install binutils or llvm, or name one with --objdump",
				 err->text);
	return error_set(err,
			 "%s; name an objdump for its CPU with --objdump, such as llvm-objdump",
			 err->text);
}

int objdump_disassemble(const char *program, Elf *binary, const code_list *pieces,
			struct error *err)
{
	struct buf excerpt = { 0 };
	int status = 0;

	for (size_t first = 0; first < pieces->count && status == 0; first += PIECES_AT_ONCE) {
		size_t left = pieces->count - first;
		code_list batch = { .items = pieces->items + first,
				    .count = left < PIECES_AT_ONCE ? left : PIECES_AT_ONCE };

		excerpt.len = 0;
		status = excerpt_add(&excerpt, binary, &batch, err);
		if (status == 0)
			status = run_any(program, buf_str(&excerpt), &batch, err);
	}
	buf_deinit(&excerpt);
	return status;
}
