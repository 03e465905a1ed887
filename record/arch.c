#include "record/arch.h"

#include <elf.h>

#include "lib/mem.h"

static const struct arch *const arches[] = { &arch_x86_64 };

const struct arch *arch_for_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < ARRAY_LEN(arches); i++) {
		if (arches[i]->elf_machine == elf_machine)
			return arches[i];
	}
	return NULL;
}

const struct arch *arch_native(void)
{
#ifdef __x86_64__
	return arch_for_machine(EM_X86_64);
#else
	return NULL;
#endif
}
