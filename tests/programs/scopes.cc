/* Inlined functions to which GCC gives no linkage name, each spinning for 0.1 s. */
#include <ctime>

#define INLINED __attribute__((always_inline))

static volatile long sink;

#define SPIN()                                                            \
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) \
		for (int i = 0; i < 200000; i++)                          \
	(sink = sink + i)

namespace app
{
namespace
{
struct Hidden {
	INLINED static void work()
	{
		SPIN();
	}
};
} // namespace

INLINED static inline void file_local()
{
	SPIN();
}

__attribute__((noinline)) void run(int)
{
	auto first = []() INLINED { SPIN(); };
	auto second = []() INLINED { SPIN(); };

	Hidden::work();
	file_local();
	first();
	second();
}
} // namespace app

int main(int argc, char **)
{
	app::run(argc);
	return 0;
}
