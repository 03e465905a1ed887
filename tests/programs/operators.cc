// Leaks through each form of new, and frees through each form of delete. Also built as a library.
#include <cstdint>
#include <cstdlib>
#include <new>

#define FRAME extern "C" __attribute__((noipa))

struct Plain {
	char bytes[1001];
};

struct alignas(256) Aligned {
	char bytes[2048];
};

static void *volatile kept;

template <typename T> static T *keep(T *block)
{
	kept = block;
	return block;
}

FRAME void by_new()
{
	keep(new Plain);
	keep(new (std::nothrow) Plain);
	keep(new char[98]);
	if ((uintptr_t)keep(new Aligned) % alignof(Aligned))
		abort();
}

FRAME void deleted()
{
	delete keep(new Plain);
	delete[] keep(new char[500]);
	delete keep(new Aligned);
	delete[] keep(new (std::nothrow) Aligned[2]);
}

FRAME void run()
{
	static int runs;
	static volatile size_t too_much = SIZE_MAX / 4;

	if (runs++)
		return;
	by_new();
	deleted();
	try {
		keep(new char[too_much]);
		abort();
	} catch (std::bad_alloc &) {
	}
}

int main()
{
	run();
}
