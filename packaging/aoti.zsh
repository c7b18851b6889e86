#compdef aoti
# Uses the completion for bash, which is installed beside this.

autoload -Uz bashcompinit && bashcompinit
source "${${functions_source[_aoti]}:A:h}/../../bash-completion/completions/aoti"
_bash_complete -o default -F _aoti
