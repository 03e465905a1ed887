# shellcheck shell=bash
# What the tests of pflame share.

# draw ARGUMENT... < STACKS: leaves graph.svg, and what read-svg makes of it in boxes and text.
draw() {
	pflame "$@" >graph.svg 2>err
	read-svg 'boxes' graph.svg >boxes
	read-svg 'text' graph.svg >text
}

stacks() {
	printf '%s\n' "$@"
}
