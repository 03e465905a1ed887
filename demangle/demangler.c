#include "demangle/demangler.h"

#include "demangle/rust_cleanup.h"
#include "demangle/shorten.h"

void demangler_init(struct demangler *demangler, bool params, bool shorten)
{
	*demangler = (struct demangler){
		.worker = { .demangle = demangle_any, .params = params },
		.shorten = shorten,
	};
}

void demangler_deinit(struct demangler *demangler)
{
	worker_deinit(&demangler->worker);
	buf_deinit(&demangler->cleaned);
}

bool narrow_to_symbol(struct str *word)
{
	/* PowerPC's entry points start with '.', and assemblers' immediates with '$'. */
	if (!str_cut_prefix(word, STR(".")))
		str_cut_prefix(word, STR("$"));
	if (!has_mangled_prefix(*word))
		return false;
	/* These end a sentence, but libiberty would drop them as a clone's suffix. */
	while (str_cut_suffix(word, STR(".")))
		;
	return true;
}

uint32_t demangler_ask(struct demangler *demangler, struct str *word)
{
	return narrow_to_symbol(word) ? strtab_intern(&demangler->worker.symbols, *word)
				      : SYMBOL_NONE;
}

void demangler_add_tidy(struct demangler *demangler, struct buf *buf, struct str name)
{
	if (!demangler->shorten) {
		rust_cleanup(buf, name);
		return;
	}
	demangler->cleaned.len = 0;
	rust_cleanup(&demangler->cleaned, name);
	shorten_name(buf, buf_str(&demangler->cleaned));
}
