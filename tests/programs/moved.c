/*
 * Moves its code to other memory at the same address, as servers do to get huge pages, and runs it.
 *   moved fixed|mremap|memfd|file|fork SECONDS    its own code, or that of a library built from
 * this moved reuse SECONDS LIBRARY                   runs generated code where the library's was
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define HOT __attribute__((noipa, section("hot")))
#define CODE (PROT_READ | PROT_EXEC)
#define DATA (PROT_READ | PROT_WRITE)

extern char __start_hot[], __stop_hot[];

HOT void inner(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

HOT void outer(void)
{
	inner();
	__asm__ volatile("");
}

/* Gives the section whole pages of its own. */
__asm__(".pushsection hot, \"ax\", @progbits\n.subsection 1\n.balign 4096\n.popsection");

static void check(int is_done)
{
	if (!is_done) {
		perror("moved");
		exit(1);
	}
}

static void put_anonymous(char *place, const void *code, size_t size)
{
	check(mmap(place, size, DATA, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
	memcpy(place, code, size);
	check(mprotect(place, size, CODE) == 0);
}

static void move(const char *how)
{
	size_t size = __stop_hot - __start_hot;
	char *copy = mmap(NULL, size, DATA, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, __start_hot, size);
	if (!strcmp(how, "mremap")) {
		check(mprotect(copy, size, CODE) == 0);
		check(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, __start_hot) !=
		      MAP_FAILED);
	} else if (!strcmp(how, "memfd") || !strcmp(how, "file")) {
		int fd = *how == 'm' ? memfd_create("text", 0)
				     : open("text", O_RDWR | O_CREAT, 0700);

		unlink("text");
		check(write(fd, copy, size) == (ssize_t)size);
		check(mmap(__start_hot, size, CODE, MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED);
	} else {
		put_anonymous(__start_hot, copy, size);
	}
}

static void repeat(void (*work)(void), const char *seconds)
{
	puts("ready");
	fflush(stdout);
	while (clock() < atof(seconds) * CLOCKS_PER_SEC)
		work();
}

static void reuse(const char *seconds, const char *path)
{
	/* mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const char loop[] = "\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc\xc3";
	static char page[PAGE];
	void *library = dlopen(path, RTLD_NOW);
	char *place = dlsym(library, "inner");
	size_t into = (size_t)place % PAGE;

	check(place && dlclose(library) == 0);
	memcpy(page + into, loop, sizeof(loop));
	put_anonymous(place - into, page, PAGE);
	repeat((void (*)(void))place, seconds);
}

int run(char **argv)
{
	if (!strcmp(argv[1], "reuse")) {
		reuse(argv[2], argv[3]);
		return 0;
	}
	move(argv[1]);
	if (!strcmp(argv[1], "fork") && fork())
		wait(NULL);
	else
		repeat(outer, argv[2]);
	return 0;
}

#ifndef LIBRARY
int main(int argc, char **argv)
{
	return run(argv) + (argc < 3);
}
#endif
