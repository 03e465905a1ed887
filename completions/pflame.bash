# shellcheck shell=bash
# Completes every pflame tool. Options and their choices are asked of the tool itself, each time.

# Prints the word that --help has for an option's value, such as FILE; nothing if it takes none.
_pflame_value_name() {
	"$1" --help 2>/dev/null | sed -nE 's/^  (-(.), |    )--([^ ]+) ([^ ]+).*/-\2 --\3 \4/p' |
		while read -r short long value; do
			[[ $2 != "$short" && $2 != "$long" ]] || echo "$value"
		done
}

# A tool answers a wrong choice with the right ones. --help keeps it from doing anything else.
_pflame_choices() {
	"$1" "$2" '?' --help 2>&1 >/dev/null |
		sed -nE '/: expected ([^ ]+, )*[^ ]+ or [^ ]+; see /{ s/.*: expected |; see .*|\[[^]]*\]//g; s/, | or /\n/g; p; }' |
		grep -v '[A-Z]'
}

_pflame_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_pflame_complete_value() {
	local name
	name=$(_pflame_value_name "$1" "$2")
	case $name in
	'') return 1 ;;
	DIR) compopt -o filenames 2>/dev/null; _pflame_offer -d ;;
	FILE | PATH | PROGRAM) compopt -o default 2>/dev/null ;;
	PID*) _pflame_offer -W "$(cd /proc && echo [0-9]*)" ;;
	*\|*) _pflame_offer -W "${name//|/ }" ;;
	*) _pflame_offer -W "$(_pflame_choices "$1" "$2")" ;;
	esac
	return 0
}

# The place of the command that prec or a script around it is to run, if the words so far hold its start.
_pflame_command_start() {
	local i=1
	while ((i < COMP_CWORD)) && [[ ${COMP_WORDS[i]} == -* && ${COMP_WORDS[i]} != -- ]]; do
		if [[ ${COMP_WORDS[i + 1]} == = ]]; then
			((i += 2))
		elif [[ $(_pflame_value_name "$1" "${COMP_WORDS[i]}") ]]; then
			((i++))
		fi
		((i++))
	done
	[[ ${COMP_WORDS[i]:-} != -- ]] || ((i == COMP_CWORD)) || { echo $((i + 1)) && return; }
	((i > COMP_CWORD)) || [[ ${COMP_WORDS[i]} == [-=]* ]] || echo "$i"
}

_pflame() {
	local tool=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} start=
	COMPREPLY=()
	[[ ${tool##*/} != prec && ${tool##*/} != pflame-* ]] || start=$(_pflame_command_start "$tool")
	if [[ $start ]] && declare -F _command_offset >/dev/null; then
		_command_offset "$start"
	elif [[ $start ]]; then
		compopt -o default 2>/dev/null
		((start < COMP_CWORD)) || [[ $word == */* ]] || _pflame_offer -c
	else
		# Bash splits --option=value into three words.
		[[ $word != = ]] || word=
		[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
		[[ $before == -?* ]] && _pflame_complete_value "$tool" "$before" && return
		if [[ $word == -* ]]; then
			_pflame_offer -W "$("$tool" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[^ ]+).*/\2/p')"
		else
			compopt -o default 2>/dev/null
		fi
	fi
}

complete -F _pflame @TOOLS@
