function __rankloom_complete
    set -l program (commandline -opc)[1]
    set -l lines ($program --complete (commandline -cp | string collect) 2>/dev/null)
    string join \n -- $lines[2..]
    if test "$lines[1]" = paths
        complete --do-complete "__rankloom_any_file "(commandline -ct)
    end
end
complete --command rankloom --no-files --arguments '(__rankloom_complete)'
