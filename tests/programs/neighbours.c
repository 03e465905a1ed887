/* A thread works on a stack that is followed by a secret, with no gap between them. */
#include <pthread.h>
#include <string.h>
#include <time.h>

static struct {
	char stack[256 << 10];
	char secret[64];
} memory __attribute__((aligned(4096)));

static void *work(void *unused)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	return unused;
}

int main(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	strcpy(memory.secret, "hunter2");
	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, memory.stack, sizeof(memory.stack));
	return pthread_create(&thread, &attr, work, NULL) || pthread_join(thread, NULL);
}
