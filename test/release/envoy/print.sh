#!/bin/sh
# Prints the Envoy configs in this folder. They stand for what people already run, so only those releases may print them.
# Usage: sh print.sh BUILT_CHECKOUT_OF_FB6F059 BUILT_CHECKOUT_OF_4A1D86C
set -eu
release=$(cd "$1" && pwd)
later=$(cd "$2" && pwd)
recipes=$release/envoy/recipes
cd "$(dirname "$0")"

# The release's own recipe, for an issuer on plain HTTP.
jwt=$(mktemp)
trap 'rm "$jwt"' EXIT
sed -e 's|https://id.example|http://127.0.0.1:8083|' -e 's|id.example, port_value: 443|127.0.0.1, port_value: 8083|' \
  -e '/# Remove this if/,$d' "$recipes/jwt.yaml" > "$jwt"

node "$release/dist/cli/main.js" envoy-config --config plain.waybill.yaml > plain.envoy.yaml
node "$release/dist/cli/main.js" envoy-config --config gated.waybill.yaml \
  --with "$jwt" --with "$recipes/rbac.yaml" --with "$recipes/denials.yaml" > gated.envoy.yaml
node "$later/dist/cli/main.js" envoy-config --config auth.waybill.yaml > auth.envoy.yaml
node "$later/dist/cli/main.js" envoy-config --config access.waybill.yaml > access.envoy.yaml
