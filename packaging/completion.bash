# shellcheck shell=bash
# Completion for hosttune(8). Verbs, options, profiles and settings come from the binary itself.

_hosttune() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} verbs verb='' word words
	verbs=$("$1" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ $verb || $'\n'$verbs$'\n' != *$'\n'$word$'\n'* ]] || verb=$word
	done

	case $previous:$current:$verb in
	--format:*) words=$("$1" "$verb" --help 2>/dev/null | sed -n '/^  --format FORMAT/{s///;s/,\| or / /gp}') ;;
	--color:*) words='auto always never' ;;
	--root:* | --image:* | --output:* | --pid:* | --job:* | --container:*) words='' ;;
	*:-*:) words='--help --version' ;;
	*:-*:*) words="--help $("$1" "$verb" --help 2>/dev/null | grep -o '^  --[a-z-]*')" ;;
	--only:* | *:explain) words=$("$1" explain 2>/dev/null | cut -d' ' -f1) ;;
	*:) words=$verbs ;;
	*:plan | *:apply | *:verify | *:validate | *:show | *:enable | *:trial) words=$("$1" list 2>/dev/null | cut -d' ' -f1) ;;
	*:rollback) words=$("$1" list 2>/dev/null | grep -o '^@[0-9]*') ;;
	*) words='' ;;
	esac
	COMPREPLY=()
	for word in $words; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$word")
	done
}

complete -o default -F _hosttune hosttune
