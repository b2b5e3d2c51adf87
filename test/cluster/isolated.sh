#!/usr/bin/env bash
# Runs a command with a network and an /etc/hosts of its own. Kubernetes refuses endpoints on 127.0.0.0/8, so
# the only interface, lo, gets a private range too.
set -euo pipefail
if [[ -z ${WAYBILL_ISOLATED:-} ]]; then
  [[ $(id -u) == 0 ]] && command -v ip > /dev/null || { echo "The cluster tests need root and iproute2." >&2; exit 1; }
  WAYBILL_ISOLATED=1 exec unshare --net --mount "$0" "$@"
fi
ip link set lo up
ip address add 10.0.0.1/8 dev lo
hosts=$(mktemp)
trap 'rm -f "$hosts"' EXIT
echo "127.0.0.1 localhost" > "$hosts"
chmod 644 "$hosts"
mount --bind "$hosts" /etc/hosts
unset HTTP_PROXY HTTPS_PROXY http_proxy https_proxy
"$@"
