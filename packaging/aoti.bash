# Completion for aoti. Subcommands and options come from its --help, so they are never stale.
# Where this offers nothing, the shell offers file names.
_aoti() {
  local typed=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]/#\~/$HOME}") help subcommands word

  for word in "${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}" ""; do
    help=$("${command[@]}" --help 2>/dev/null) || return
    subcommands=$(sed -nE '/^SUBCOMMANDS:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help")
    if [[ -z $word ]] || ! grep -qxF -- "$word" <<<"$subcommands"; then break; fi
    command+=("$word")
  done

  local offered=$subcommands
  if [[ $typed == -* ]]; then
    offered=$(grep -E '^ {1,10}-' <<<"$help" | grep -oE -- '--[a-z-]+' | sort -u)
  fi
  # shellcheck disable=SC2207 # zsh has no mapfile, and no word holds a space.
  COMPREPLY=($(compgen -W "$offered" -- "$typed"))
}

complete -o default -F _aoti aoti
