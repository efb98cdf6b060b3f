# shellcheck shell=sh
# Source this file to put the toprope SDK in the environment:  . path/to/sdk/set_env.sh
#
# bash and zsh tell a sourced file where it is. A plain sh does not, so there name the SDK first:
#     TOPROPE_SDK=path/to/sdk; . "$TOPROPE_SDK/set_env.sh"

if [ -n "${BASH_VERSION-}" ]; then
    # shellcheck disable=SC3028,SC2128 # only bash comes here
    toprope_root=$(dirname -- "$(readlink -f -- "$BASH_SOURCE")")
elif [ -n "${ZSH_VERSION-}" ]; then
    eval 'toprope_root=${${(%):-%x}:A:h}'
else
    toprope_root=$(readlink -f -- "${TOPROPE_SDK:-.}")
fi

# Puts folder $2 first in the search path named $1, unless it is first already.
toprope_prepend() {
    toprope_old=$(eval "printf %s \"\${$1-}\"")
    case $toprope_old: in
    "$2":*) export "$1=$toprope_old" ;;
    *) export "$1=$2${toprope_old:+:$toprope_old}" ;;
    esac
}

if [ ! -e "$toprope_root/lib64/libtoprope.so" ]; then
    echo "set_env.sh: no toprope SDK in '$toprope_root'; in sh, set TOPROPE_SDK to its folder" >&2
    unset toprope_root
    unset -f toprope_prepend
    return 1
fi

export ASCEND_TOOLKIT_HOME="$toprope_root"
export ASCEND_HOME_PATH="$toprope_root"
export ASCEND_OPP_PATH="$toprope_root/opp"
toprope_prepend PATH "$toprope_root/bin"
toprope_prepend LD_LIBRARY_PATH "$toprope_root/lib64"
toprope_prepend CMAKE_PREFIX_PATH "$toprope_root"
toprope_prepend PKG_CONFIG_PATH "$toprope_root/share/pkgconfig"

unset toprope_root toprope_old
unset -f toprope_prepend
