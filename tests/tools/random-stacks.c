/* random-stacks SEED LINES DEPTH NAMES: folded stacks, the same for a seed on every machine. */
#include <stdio.h>

#include "lib/base/mem.h"
#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
	/* "f", "f.cold" and "f;g" sort differently as lines than as paths. */
	static const char *const names[] = { "f", "g", "f.cold", "h", "fz", "F" };
	uint64_t seed, lines, depth, name_count;

	if (argc != 5 || !str_to_u64(str_from(argv[1]), &seed) ||
	    !str_to_u64(str_from(argv[2]), &lines) || !str_to_u64(str_from(argv[3]), &depth) ||
	    !str_to_u64(str_from(argv[4]), &name_count) || !depth || !name_count ||
	    name_count > ARRAY_LEN(names)) {
		fputs("usage: random-stacks SEED LINES DEPTH NAMES\n", stderr);
		return 2;
	}
	while (lines--) {
		for (uint32_t left = 1 + random_below(&seed, (uint32_t)depth); left; left--)
			printf("%s%c", names[random_below(&seed, (uint32_t)name_count)],
			       left > 1 ? ';' : ' ');
		printf("%u\n", random_below(&seed, 100));
	}
	return fflush(stdout) != 0;
}
