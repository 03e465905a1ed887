/*
 * Calls plugin_enter(), from the library that it is linked with, until it is killed. Once that is
 * loaded, it closes its standard output.
 */
#include <unistd.h>

void plugin_enter(void);

int main(void)
{
	alarm(30);
	close(STDOUT_FILENO);
	for (;;)
		plugin_enter();
}
