# shellcheck shell=bash disable=SC2034
# What the scripts beside this file share. Each sources it first.
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
tools=${XDG_CACHE_HOME:-$HOME/.cache}/mote/tools
export PATH=$PATH:/usr/local/cuda/bin:$tools/bin

# With relative paths, ccache serves every checkout of the project.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

has() { command -v "$1" >/dev/null; }
has_arviz() { compgen -G "$tools/lib/*/site-packages/arviz" >/dev/null; }

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }
