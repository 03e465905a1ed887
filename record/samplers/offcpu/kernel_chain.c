#include "record/samplers/offcpu/kernel_chain.h"

#include <linux/perf_event.h>

void kernel_chains_deinit(struct kernel_chains *chains)
{
	buf_deinit(&chains->kallsyms);
	strtab_deinit(&chains->lines);
	vec_deinit(&chains->addrs);
}

/* The next "ADDRESS TYPE NAME[\t[MODULE]]" that is a function of that name, or 0. */
static uint64_t next_function(struct str *rest, struct str name)
{
	for (const char *at; (at = str_find(*rest, name));) {
		const char *line_end = str_find_last_char(str_between(rest->ptr, at), '\n');
		struct str line;
		uint64_t addr;

		*rest = str_between(line_end ? line_end + 1 : rest->ptr, str_end(*rest));
		line = str_split(rest, '\n');

		struct str addr_text = str_take_word(&line), type = str_take_word(&line);
		if (str_equal(str_take_word(&line), name) && type.len == 1 &&
		    strchr("tTwW", type.ptr[0]) && str_hex_to_u64(addr_text, &addr))
			return addr;
	}
	return 0;
}

/* "[<0>] NAME+0xOFFSET/0xSIZE [MODULE]" */
static uint64_t address_of(const struct kernel_chains *chains, struct str line)
{
	struct str rest = buf_str(&chains->kallsyms);
	uint64_t offset;

	str_split(&line, ' ');

	struct str name = str_split(&line, '+');
	if (!name.len || !str_cut_prefix(&line, STR("0x")) ||
	    !str_hex_to_u64(str_split(&line, '/'), &offset))
		return 0;

	uint64_t start = next_function(&rest, name);
	/* Static functions share names. The offset may lead out of a namesake, but 1 cannot. */
	return start ? start + (next_function(&rest, name) ? 1 : offset) : 0;
}

static void add_word(struct buf *chain, uint64_t word)
{
	buf_add(chain, (struct str){ (const char *)&word, sizeof(word) });
}

void kernel_chains_convert(struct kernel_chains *chains, struct str stack, struct buf *chain)
{
	for (bool is_leaf = true; stack.len;) {
		struct str line = str_split(&stack, '\n');
		uint32_t id = strtab_intern(&chains->lines, line);

		if (id == chains->addrs.count)
			vec_push(&chains->addrs, address_of(chains, line));
		if (!chains->addrs.items[id])
			continue;
		if (is_leaf)
			add_word(chain, (uint64_t)PERF_CONTEXT_KERNEL);
		/* A chain's first address is taken as exact, but this one follows a call too. */
		add_word(chain, chains->addrs.items[id] - is_leaf);
		is_leaf = false;
	}
}
