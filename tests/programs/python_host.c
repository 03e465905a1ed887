/* Loads libpython late, as a plugin would, and runs Python code in a thread of its own. */
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

static void *run_script(void *path)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		;

	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	void (*start)(void) = dlsym(library, "Py_Initialize");
	int (*run)(const char *) = dlsym(library, "PyRun_SimpleString");

	start();
	run("import time\n"
	    "def embedded():\n"
	    "    while time.thread_time() < 0.5: sum(range(20000))\n"
	    "embedded()\n");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run_script, argv[1]);
	return pthread_join(thread, NULL);
}
