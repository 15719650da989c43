# The command itself says what may come next: see cli/complete.h.
function __perfloom_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l option ''
    if string match --quiet -- '--*=*' "$typed"
        set -l parts (string split --max 1 -- = "$typed")
        set --append words $parts[1]
        set option $parts[1]=
        set typed $parts[2]
    end
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    command --query $program; or return
    set -l lines ($program --complete $words[2..] "$typed" 2>/dev/null)
    switch "$lines[1]"
        case files
            set --append lines (__fish_complete_path "$typed")
        case folders
            set --append lines (__fish_complete_directories "$typed")
        case programs
            set --append lines (complete --do-complete="$typed")
    end
    string join \n -- $option$lines[2..]
end

complete --command perfloom --no-files --arguments '(__perfloom_complete)'
