/* Nearly all its time goes to one loop, after a long stretch that runs once. */
#ifndef FACTOR
#define FACTOR 1103515245
#endif

volatile unsigned counter;

static inline __attribute__((always_inline)) unsigned mix(unsigned value)
{
	return value * FACTOR + counter;
}

__attribute__((noinline)) unsigned hot(unsigned rounds)
{
	unsigned value = rounds;

#pragma GCC unroll 100
	for (int i = 0; i < 100; i++)
		counter++;
	while (rounds--)
		value = mix(value);
	return value;
}

__attribute__((noinline)) unsigned warm(unsigned rounds)
{
	unsigned value = rounds;

	while (rounds--)
		value = value * value + counter;
	return value;
}

int main(void)
{
	counter = hot(100000000);
	counter = warm(20000000);
	return 0;
}
