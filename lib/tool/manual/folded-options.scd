*--diff*, *--no-diff*
	Read each line as _STACK BEFORE AFTER_, or as _STACK WEIGHT_. By default
	the input is a differential only if every line ends in two numbers.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.
