function __devs_sandbox
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l found ($words[1] completion --words -- $words[2..-1] "$word" 2>/dev/null)
    switch "$found[1]"
        case :files
            __fish_complete_path "$word"
        case :programs
            __fish_complete_command
        case '*'
            printf '%s\n' $found
    end
end
complete -c devs-sandbox -f -a '(__devs_sandbox)'
