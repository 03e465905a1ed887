*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*-q*, *--quiet*
	Print nothing but errors.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.
