# shellcheck shell=bash
# Bash completion for gridmul. Keys and their choices come from its --help.
_gridmul() {
	local commands="run plan profile report bench doctor sweep compare accelerate"
	local line=${COMP_LINE:0:COMP_POINT} command=run words
	local word=${line##* }
	[[ " $commands " == *" ${COMP_WORDS[1]} "* ]] && command=${COMP_WORDS[1]}
	case $word in
	--*=*)
		words=$("$1" "$command" --help | grep -F -- "  ${word%%=*}=" | sed -n 's/.*(\(.*\))$/\1/p' | tr '|' ' ')
		word=${word#*=}
		;;
	-*)
		words="--help --version $("$1" "$command" --help | grep -oE -- '--[a-z][-a-z_.]*=?' | grep -v -e key= -e '^--help' | sort -u)"
		;;
	*)
		[[ $COMP_CWORD == 1 ]] && words=$commands
		[[ $command == bench && $COMP_CWORD != 1 ]] && words=$("$1" bench --help | sed -n 's/^Names: //p')
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
	[[ ${COMPREPLY[0]:-} == *= ]] && compopt -o nospace 2>/dev/null
	return 0
}
complete -o default -F _gridmul gridmul
