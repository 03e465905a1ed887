// Inlined functions in the leaf and at a call, recursion, and a thread. The argument is how long.
#include <cstdlib>
#include <thread>

#define INLINED static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

static volatile long sum;

namespace work
{
INLINED void inner(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sum += i;
}

INLINED void middle(long rounds)
{
	inner(rounds);
	sum += 1;
}

APART void leaf(long rounds)
{
	// A compiler gives a function that calls nothing no frame pointer.
	if (rounds < 0)
		std::abort();
	middle(rounds);
}

// The call is its last instruction, so the return address is outside it.
INLINED void via(long rounds)
{
	leaf(rounds);
}

INLINED void after()
{
	sum += 2;
}

APART void top(long rounds)
{
	via(rounds);
	after();
}

// NOLINTBEGIN(misc-no-recursion)
APART void ping(int depth);

APART void pong(int depth)
{
	ping(depth - 1);
	sum += 3;
}

APART void ping(int depth)
{
	if (depth)
		pong(depth);
	sum += 4;
}
// NOLINTEND(misc-no-recursion)

struct functor {
	APART void operator()(long rounds) const
	{
		top(rounds);
		sum += 5;
	}
};
} // namespace work

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1000;

	work::top(rounds);
	work::ping(3);
	std::thread(work::functor(), 100).join();
	return 0;
}
