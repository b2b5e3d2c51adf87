#!/bin/sh
# Prints the Envoy configs in this folder. They stand for what runs during an upgrade, so only the last release may print them.
# Usage: sh print.sh BUILT_CHECKOUT_OF_THE_LAST_RELEASE
set -eu
release=$(cd "$1" && pwd)
recipes=$release/envoy/recipes
cd "$(dirname "$0")"

# The release's own recipe, for an issuer on plain HTTP.
jwt=$(mktemp)
trap 'rm "$jwt"' EXIT
sed -e 's|https://id.example|http://127.0.0.1:8083|' -e 's|id.example, port_value: 443|127.0.0.1, port_value: 8083|' \
  -e '/# Remove this if/,$d' "$recipes/jwt.yaml" > "$jwt"

print() {
  name=$1 && shift
  node "$release/dist/cli/main.js" envoy-config --config "$name.waybill.yaml" "$@" > "$name.envoy.yaml"
}
print plain
print gated --with "$jwt" --with "$recipes/rbac.yaml" --with "$recipes/denials.yaml"
print auth
print access
