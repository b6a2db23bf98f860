function __shadercache_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    shadercache --complete $words[2..] "$typed" 2>/dev/null | string match -r '.+'
end
complete -c shadercache -n '__shadercache_offers >/dev/null' -f -a '(__shadercache_offers)'
