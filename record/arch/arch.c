#include "record/arch/arch.h"

#include <elf.h>

#include "lib/base/mem.h"

static const struct arch *const arches[] = { &arch_x86_64, &arch_i386, &arch_aarch64, &arch_arm,
					     &arch_mips };

const struct arch *arch_for_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < ARRAY_LEN(arches); i++) {
		if (arches[i]->elf_machine == elf_machine)
			return arches[i];
	}
	return NULL;
}

uint16_t arch_machine_of_reg_mask(uint64_t perf_reg_mask)
{
	for (size_t i = 0; i < ARRAY_LEN(arches); i++) {
		if (arches[i]->perf_reg_mask == perf_reg_mask)
			return arches[i]->elf_machine;
	}
	return 0;
}

const struct arch *arch_native(void)
{
#ifdef __x86_64__
	return &arch_x86_64;
#elif defined(__i386__)
	return &arch_i386;
#elif defined(__aarch64__)
	return &arch_aarch64;
#elif defined(__arm__)
	return &arch_arm;
#elif defined(__mips64)
	return &arch_mips64;
#elif defined(__mips__)
	return &arch_mips;
#else
	return NULL;
#endif
}

/* A name that starts another comes after it. */
static const struct {
	const char *prefix;
	uint16_t machine, also_runs;
} systems[] = {
	{ "x86_64", EM_X86_64, EM_386 }, { "i386", EM_386, 0 }, { "i486", EM_386, 0 },
	{ "i586", EM_386, 0 },           { "i686", EM_386, 0 }, { "aarch64", EM_AARCH64, EM_ARM },
	{ "arm64", EM_AARCH64, EM_ARM }, { "arm", EM_ARM, 0 },  { "mips", EM_MIPS, 0 },
	{ "ppc64", EM_PPC64, EM_PPC },   { "ppc", EM_PPC, 0 },  { "riscv", EM_RISCV, 0 },
	{ "s390", EM_S390, 0 },
};

uint16_t arch_machine_named(struct str name)
{
	for (size_t i = 0; i < ARRAY_LEN(systems); i++) {
		if (str_starts_with(name, str_from(systems[i].prefix)))
			return systems[i].machine;
	}
	return 0;
}

bool arch_runs_machine(uint16_t system, uint16_t program)
{
	for (size_t i = 0; i < ARRAY_LEN(systems); i++) {
		if (systems[i].machine == system && systems[i].also_runs == program)
			return true;
	}
	return system == program;
}
